"""Has pytest report each test to alfred, and run the chosen ones."""

from __future__ import annotations

import os
from collections.abc import Generator
from importlib import import_module
from typing import Any

import alfred_journal
from alfred_journal import SETTINGS, Journal, Selection, TimeLimit

TESTS_FAILED, INTERRUPTED, NO_TESTS = 1, 2, 5
# The reason of a skip that is alfred's own.
NO_TIME = "alfred has no time left for it"
# The options with which a session runs no test.
DRY = [
    "collectonly",
    "showfixtures",
    "show_fixtures_per_test",
    "setuponly",
    "setupplan",
    "cacheshow",
]


def install(module: Any) -> None:
    """Adds the plugins to each configuration that `_pytest.config` makes."""
    get_config = module.get_config

    def get_hooked_config(*args: Any, **kwargs: Any) -> Any:
        config = get_config(*args, **kwargs)
        is_worker = "PYTEST_XDIST_WORKER" in os.environ and "ALFRED_WORKER_OF" in os.environ
        if alfred_journal.is_wanted():
            module.hookimpl(hookwrapper=True)(Reporter.pytest_load_initial_conftests)
            module.hookimpl(hookwrapper=True)(Reporter.pytest_sessionfinish)
            module.hookimpl(optionalhook=True)(Reporter.pytest_xdist_setupnodes)
            config.pluginmanager.register(Reporter(config), "alfred-reporter")
        elif is_worker:
            del os.environ["ALFRED_WORKER_OF"]
            config.pluginmanager.register(Worker(), "alfred-worker")
        else:
            return config
        tests = alfred_journal.selected("pytest")
        if tests is not None:
            import pytest

            selector = (
                OldSelector if int(pytest.__version__.split(".")[0]) in range(1, 7) else Selector
            )
            config.pluginmanager.register(selector(tests), "alfred-selector")
        if alfred_journal.named_file():
            config.pluginmanager.register(OneFile(), "alfred-file")
        if SETTINGS["time_limit"]:
            module.hookimpl(tryfirst=True)(Timer.pytest_runtest_setup)
            config.pluginmanager.register(Timer(), "alfred-timer")
        return config

    module.get_config = get_hooked_config


def reason_of(report: Any) -> str:
    """The exception that a report is about."""
    crash = getattr(getattr(report.longrepr, "reprcrash", None), "message", "").strip()
    if crash and report.when != "collect":
        return f"AssertionError: {crash}" if crash.startswith("assert ") else str(crash)
    text = str(report.longrepr)
    marked = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    named = [line for line in marked if line.split(":")[0].endswith(("Error", "Exception"))]
    return (named[-1:] or marked[:1] or [text])[0]


def subtest_name(report: Any) -> str:
    # pytest has made text of the values, and the pytest-subtests plugin has not.
    values = report.context.kwargs.items()
    parameters = {name: it if isinstance(it, str) else repr(it) for name, it in values}
    return alfred_journal.subtest_name(report.nodeid, report.context.msg, parameters)


def misses_coverage(config: Any) -> bool:
    """Whether pytest-cov has measured less than `--cov-fail-under`."""
    coverage = config.pluginmanager.get_plugin("_cov")
    total = getattr(coverage, "cov_total", None)
    if total is None or not coverage.options.cov_fail_under:
        return False
    precision = getattr(coverage.options, "cov_precision", None) or 0
    should_fail = import_module("coverage.results").should_fail_under
    return bool(should_fail(total, coverage.options.cov_fail_under, precision))


def override_fail_fast(option: Any) -> None:
    option.maxfail = 1 if SETTINGS["stops_at_failure"] else 0
    # These stop at a failure too, and pass over the tests before the last run's failure.
    option.stepwise = option.stepwise_skip = option.stepwise_reset = False


class Worker:
    """A worker of pytest-xdist reads the command's options again."""

    def pytest_configure(self, config: Any) -> None:
        override_fail_fast(config.option)


class Reporter:
    """Writes the journal. Under pytest-xdist the workers' reports come through here too."""

    def __init__(self, config: Any) -> None:
        self.config = config
        self.journal = Journal("pytest")
        self.ending: str | None = "void"
        self.paths: dict[str, str] = {}
        self.has_unloaded = False
        self.has_failure = False
        # Of the latest test's set-up and call.
        self.seconds = 0.0
        self.would_stop_at_unloaded = False
        config.add_cleanup(lambda: self.journal.close(self.ending))

    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        self.ending = None
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if error is None:
            self.ending = "void"
        elif hasattr(error, "path"):
            cause = error.__cause__ or error.__context__ or error
            path = str(error.path)
            self.journal.write(
                "unloaded", name=path, file=path, text=alfred_journal.describe(cause)
            )
            self.journal.write("unnamed")
            # pytest does not always clean up after this.
            self.journal.write("end")

    def pytest_configure(self, config: Any) -> None:
        option = config.option
        if not any(getattr(option, name, False) for name in DRY):
            is_distributed = getattr(option, "dist", "no") != "no"
            self.would_stop_at_unloaded = not (
                option.continue_on_collection_errors or option.maxfail or is_distributed
            )
            option.continue_on_collection_errors = True
            override_fail_fast(option)

    def pytest_sessionstart(self) -> None:
        if not any(getattr(self.config.option, name, False) for name in DRY):
            self.ending = None

    def pytest_xdist_setupnodes(self) -> None:
        os.environ["ALFRED_WORKER_OF"] = alfred_journal.DIRECTORY

    def pytest_itemcollected(self, item: Any) -> None:
        self.paths[item.nodeid] = path_of(item)

    def pytest_deselected(self) -> None:
        self.journal.write("filtered")

    def file_of(self, nodeid: str) -> str:
        root = getattr(self.config, "rootpath", None) or self.config.rootdir
        return self.paths.get(nodeid) or os.path.join(str(root), nodeid.split("::")[0])

    def pytest_collectreport(self, report: Any) -> None:
        name, file = report.nodeid, self.file_of(report.nodeid)
        if report.failed:
            self.has_unloaded = True
            self.journal.write("unloaded", name=name, file=file, text=reason_of(report))
        elif report.skipped:
            self.journal.write("test", name=name, title="", file=file, status="Skipped", key=name)

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.seconds = report.duration + (0 if report.when == "setup" else self.seconds)
        # A subtest that passes or skips says nothing of its test.
        is_subtest = type(report).__name__.lower() == "subtestreport"
        if report.failed:
            status = "Failed"
        elif is_subtest or report.outcome == "rerun":
            return
        elif report.skipped and NO_TIME in str(report.longrepr):
            self.journal.write("unfinished", file=self.file_of(report.nodeid))
            return
        elif report.skipped or hasattr(report, "wasxfail"):
            status = "Skipped"
        elif report.when == "call":
            status = "Passed"
        else:
            return
        name = report.nodeid
        title = title_of(name)
        self.has_failure |= report.failed
        for own_name in [name, subtest_name(report)] if is_subtest else [name]:
            self.journal.write(
                "test",
                name=own_name,
                title=title if title.isidentifier() else "",
                file=self.file_of(name),
                status=status,
                text=reason_of(report) if report.failed else "",
                key=name,
                millis=self.seconds * 1000 if own_name == name else 0,
            )

    def pytest_keyboard_interrupt(self, excinfo: Any) -> None:
        # pytest-xdist ends a run at its first failure in this way.
        if excinfo.typename != "Interrupted" or not SETTINGS["stops_at_failure"]:
            self.journal.write("cut")

    def error(self, text: str) -> None:
        self.has_failure = True
        self.journal.write("error", text=text)

    def pytest_internalerror(self, excinfo: Any) -> None:
        self.error(f"internal error: {alfred_journal.describe(excinfo.value)}")
        self.journal.write("cut")

    def pytest_sessionfinish(self, session: Any) -> Generator[None, Any, None]:
        self.ending = self.ending or "end"
        # A plugin or a conftest.py may end the run at a failure.
        if (session.shouldstop or session.shouldfail) and not SETTINGS["stops_at_failure"]:
            self.journal.write("cut")
        if misses_coverage(self.config):
            self.error("coverage is below the threshold")
        outcome = yield
        if outcome.excinfo:
            self.error(f"at the session's end: {alfred_journal.describe(outcome.excinfo[1])}")
        if session.exitstatus == TESTS_FAILED and not (self.has_failure or self.has_unloaded):
            self.error("a plugin or a conftest.py failed the session")
        if self.has_unloaded and self.would_stop_at_unloaded:
            session.exitstatus = INTERRUPTED


def title_of(nodeid: str) -> str:
    return nodeid.split("::", 1)[-1].split("[")[0].split("::")[-1].split("@")[0]


def path_of(item: Any) -> str:
    return str(getattr(item, "path", None) or item.fspath)


class Timer:
    """Leaves out the tests that are not needed, once their time is up."""

    def pytest_collection_finish(self, session: Any) -> None:
        self.limit = TimeLimit([item.nodeid for item in session.items])
        # A worker of pytest-xdist has none, and is handed its tests by their numbers.
        self.reporter = session.config.pluginmanager.get_plugin("alfred-reporter")

    def is_needed(self, item: Any) -> bool:
        return self.limit.is_needed(path_of(item), title_of(item.nodeid), item.nodeid)

    def pytest_runtest_setup(self, item: Any) -> None:
        is_needed = self.is_needed(item)
        if not self.limit.has_time() and not is_needed:
            if self.reporter and item in item.session.items:
                self.take_out(item.session.items, item.session.items.index(item))
            import_module("pytest").skip(NO_TIME)
        self.limit.start(is_needed)

    def take_out(self, items: list[Any], current: int) -> None:
        """To skip thousands takes long. The next one stays: fixtures are already kept for it."""
        rest = items[current + 2 :]
        items[current + 2 :] = [item for item in rest if self.is_needed(item)]
        for file in {path_of(item) for item in rest if not self.is_needed(item)}:
            self.reporter.journal.write("unfinished", file=file)


class OneFile:
    """Runs a file in place of those that the command and the settings name, whatever its tests are called."""

    def pytest_configure(self, config: Any) -> None:
        option = config.option
        option.keyword = ""
        # A marker may well keep out what takes hours.
        if SETTINGS["file"]["is_forced"]:
            option.markexpr = ""
        option.deselect = option.ignore = option.ignore_glob = None
        option.pyargs = option.lf = False

    def pytest_sessionstart(self, session: Any) -> None:
        session.config.args = [alfred_journal.named_file()]


class Selector:
    """Leaves out the tests that were not asked for, and does not import their files."""

    def __init__(self, tests: Selection) -> None:
        self.keys, self.files, self.has_written = tests.keys, tests.files, tests.has_written

    def is_left_out(self, path: str) -> bool | None:
        if self.files is None or os.path.isdir(path) or os.path.basename(path) == "__init__.py":
            return None
        return None if os.path.realpath(path) in self.files else True

    def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
        return self.is_left_out(str(collection_path))

    def pytest_sessionstart(self, session: Any) -> None:
        # A few tests cannot reach the coverage that is asked of all.
        coverage = session.config.pluginmanager.get_plugin("_cov")
        if coverage is not None:
            coverage.options.cov_fail_under = 0

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        # An id that differs from run to run stands for every case of its function.
        unknown = self.keys - {item.nodeid for item in items}
        functions = {key.split("[")[0].split("@")[0] for key in unknown}
        items[:] = [
            item
            for item in items
            if item.nodeid in self.keys
            or item.nodeid.split("[")[0].split("@")[0] in functions
            or item.nodeid.split("::")[0] in functions
            or self.has_written(path_of(item), title_of(item.nodeid), item.nodeid)
        ]

    def pytest_sessionfinish(self, session: Any) -> None:
        if session.exitstatus == NO_TESTS:
            session.exitstatus = 0


class OldSelector(Selector):
    """pytest knows a hook's arguments by their names, and before version 7 this had another."""

    def pytest_ignore_collect(self, path: Any) -> bool | None:
        return self.is_left_out(str(path))
