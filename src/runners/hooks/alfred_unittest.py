"""Has unittest report each test to alfred, and run the chosen ones."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from time import perf_counter
from typing import Any

import alfred_journal
from alfred_journal import SETTINGS, Journal, Selection, TimeLimit

NO_TESTS = 5
# The methods of a result that tell how a test ended.
ENDINGS = {
    "addSuccess": "Passed",
    "addFailure": "Failed",
    "addError": "Failed",
    "addUnexpectedSuccess": "Failed",
    "addSkip": "Skipped",
    "addExpectedFailure": "Skipped",
}


def install(unittest: Any) -> None:
    """Wraps loading and running. Django and others call the runner without `unittest.main`."""
    program, runner, loader = unittest.TestProgram, unittest.TextTestRunner, unittest.TestLoader
    create_tests, run_tests, run = program.createTests, program.runTests, runner.run
    match_path = loader._match_path
    wanted = alfred_journal.selected("unittest")
    files = None if wanted is None else wanted.files
    # The journal that was begun for loading, until a runner takes it over.
    begun: list[Journal] = []

    def hooked_create_tests(self: Any, *args: Any, **kwargs: Any) -> None:
        if not alfred_journal.is_wanted():
            create_tests(self, *args, **kwargs)
            return
        begun.append(Journal("unittest"))
        try:
            create_tests(self, *args, **kwargs)
        except Exception as error:
            if alfred_journal.named_file():
                self.test = unittest.TestSuite()
                return
            journal = begun.pop()
            journal.write("unloaded", name="the tests", text=alfred_journal.describe(error))
            journal.write("unnamed")
            journal.close("end")
            raise

    def hooked_match_path(self: Any, path: str, full_path: str, pattern: str) -> bool:
        is_own = begun or alfred_journal.is_wanted()
        if is_own and files is not None and os.path.realpath(full_path) not in files:
            return False
        return bool(match_path(self, path, full_path, pattern))

    def hooked_run_tests(self: Any) -> None:
        is_selecting = bool(begun) and wanted is not None
        try:
            run_tests(self)
        except SystemExit as ending:
            if is_selecting and ending.code == NO_TESTS:
                sys.exit(0)
            raise
        finally:
            # A runner of another kind ran them.
            if begun:
                begun.pop().close("void")

    def hooked_run(self: Any, suite: Any) -> Any:
        if not begun and not alfred_journal.is_wanted():
            return run(self, suite)
        journal = begun.pop() if begun else Journal("unittest")
        if alfred_journal.named_file() and not hasattr(suite, "is_of_named_file"):
            suite = load_named_file(unittest, journal)
        if wanted is not None:
            keep_only(suite, wanted)
        reporter = Reporter(journal, list(tests_in(suite)))
        make_result = self._makeResult
        self._makeResult = lambda: reporter.listen_to(make_result())
        # Django's parallel suite has handed its tests out before any ends.
        if SETTINGS["time_limit"] and not hasattr(suite, "subsuites"):
            reporter.timer = Timer(journal, suite)
        self.failfast = SETTINGS["stops_at_failure"]
        if hasattr(suite, "subsuites"):
            suite.failfast = self.failfast
        ending = None
        try:
            result = run(self, suite)
            is_stopped = result.shouldStop and not SETTINGS["stops_at_failure"]
            ending = None if is_stopped else "end"
            return result
        finally:
            self._makeResult = make_result
            journal.close(ending)

    program.createTests, program.runTests = hooked_create_tests, hooked_run_tests
    runner.run, loader._match_path = hooked_run, hooked_match_path


def load_named_file(unittest: Any, journal: Journal) -> Any:
    """With a loader of its own, which has none of the command's filters."""
    path = str(alfred_journal.named_file())
    name = alfred_journal.importable_name(path)
    try:
        return unittest.TestLoader().loadTestsFromModule(import_module(name))
    except Exception as error:
        journal.write("unloaded", name=name, file=path, text=alfred_journal.describe(error))
        journal.close("end")
        raise


def members_name(suite: Any) -> str | None:
    """The attribute that lists what a suite holds. Django's parallel suite has its own."""
    return next((name for name in ("subsuites", "_tests") if hasattr(suite, name)), None)


def tests_in(suite: Any) -> Iterator[Any]:
    name = members_name(suite)
    if name is not None:
        for member in getattr(suite, name):
            yield from tests_in(member)
    elif hasattr(suite, "id"):
        yield suite


def is_unloaded(test: Any) -> bool:
    return type(test).__name__ == "_FailedTest"


def keep_only(suite: Any, wanted: Selection) -> None:
    name = members_name(suite)
    if name is not None:
        members = getattr(suite, name)
        for member in members:
            keep_only(member, wanted)
        setattr(suite, name, [it for it in members if is_kept(it, wanted)])


def is_kept(member: Any, wanted: Selection) -> bool:
    if not hasattr(member, "id") or member.id() in wanted.keys or is_unloaded(member):
        return True
    return wanted.has_written(*file_title_and_key(member))


def file_title_and_key(test: Any) -> tuple[str | None, str, str]:
    file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return file and os.path.abspath(file), test.id().split(".")[-1], test.id()


class Timer:
    """Takes the tests that are not needed out of a running suite, once their time is up."""

    def __init__(self, journal: Journal, suite: Any) -> None:
        self.journal, self.suite = journal, suite
        self.limit = TimeLimit([test.id() for test in tests_in(suite)])
        self.is_over = False

    def is_needed(self, test: Any) -> bool:
        is_plain = not type(test).__module__.startswith(("unittest.", "doctest"))
        return not is_plain or self.limit.is_needed(*file_title_and_key(test))

    def stopped(self, waiting: dict[str, Any]) -> None:
        if not self.is_over and not self.limit.has_time():
            self.is_over = True
            self.take_out(self.suite, waiting)

    def take_out(self, suite: Any, waiting: dict[str, Any]) -> None:
        members = getattr(suite, "_tests", [])
        for index, member in enumerate(members):
            if not hasattr(member, "id"):
                self.take_out(member, waiting)
            elif member.id() in waiting and not self.is_needed(member):
                del waiting[member.id()]
                self.journal.write("unfinished", file=file_title_and_key(member)[0])
                # In place, since the suite is going through this list.
                members[index] = sys.modules["unittest"].TestSuite()


def file_of_module(name: str) -> str | None:
    """Also of one that did not load."""
    loaded = getattr(sys.modules.get(name), "__file__", None)
    candidates = [os.path.join(it, *name.split(".")) + ".py" for it in sys.path]
    for path in [loaded] if loaded else candidates:
        if os.path.isfile(path):
            return str(os.path.abspath(path))
    return None


def safe_repr(value: object) -> str:
    # Any `__repr__` may raise.
    with contextlib.suppress(Exception):
        return repr(value)
    return type(value).__name__


class Reporter:
    """Writes into the journal what a result is told."""

    def __init__(self, journal: Journal, tests: list[Any]) -> None:
        self.journal = journal
        self.timer: Timer | None = None
        self.last_ending = perf_counter()
        # Not the tests themselves, which a suite frees as it goes.
        self.waiting = {test.id(): self.fields_of(test) for test in tests}

    def fields_of(self, test: Any) -> dict[str, Any]:
        name, module = test.id(), type(test).__module__
        is_own = module not in ("doctest", "unittest.loader", "unittest.case", "unittest.suite")
        title = getattr(test, "_testMethodName", "") if is_own else ""
        file = file_of_module(module) if is_own else None
        if module == "unittest.loader":
            name = test._testMethodName
            file = file_of_module(name)
        return {"name": name, "title": title, "file": file, "key": test.id()}

    def listen_to(self, result: Any) -> Any:
        def before(method: str, listener: Callable[..., None]) -> None:
            original = getattr(result, method)

            def both(*args: Any, **kwargs: Any) -> Any:
                listener(method, *args, *kwargs.values())
                return original(*args, **kwargs)

            setattr(result, method, both)

        before("startTest", self.started)
        before("stopTest", self.stopped)
        before("addSubTest", self.subtest_ended)
        for method in ENDINGS:
            before(method, self.ended)
        return result

    def started(self, _method: str, test: Any) -> None:
        os.environ["ALFRED_TEST"] = test.id()
        if self.timer:
            self.timer.limit.start(self.timer.is_needed(test))

    def stopped(self, _method: str, test: Any) -> None:
        os.environ.pop("ALFRED_TEST", None)
        self.waiting.pop(test.id(), None)
        if self.timer:
            self.timer.stopped(self.waiting)

    def subtest_ended(self, _method: str, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            return
        self.ended("addFailure", test, error)
        # A bare `object` stands for no message.
        message = None if type(subtest._message) is object else subtest._message
        parameters = {name: safe_repr(value) for name, value in subtest.params.items()}
        fields = self.fields_of(test)
        fields["name"] = alfred_journal.subtest_name(fields["name"], message, parameters)
        self.journal.write(
            "test", status="Failed", text=alfred_journal.describe(error[1]), **fields
        )

    def ended(self, method: str, test: Any, detail: Any = None) -> None:
        status, text = ENDINGS[method], ""
        # A subtest that skips stands for its test.
        test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
        if status == "Failed":
            text = alfred_journal.describe(detail[1]) if detail else "unexpected success"
        fields = self.waiting.get(test.id()) or self.fields_of(test)
        if is_unloaded(test):
            # The loader puts the whole traceback into the message.
            lines = str(detail[1]).splitlines()
            causes = [line for line in lines if re.match(r"[\w.]+(Error|Exception|Exit)\b", line)]
            text = causes[-1] if causes else text
            self.journal.write("unloaded", name=fields["name"], file=fields["file"], text=text)
            return
        # When a class or a module cannot be set up, none of its tests starts.
        group = re.fullmatch(r"setUp(?:Class|Module) \((.+)\)", test.id())
        members = (
            [it for key, it in self.waiting.items() if key.startswith(group[1] + ".")]
            if group
            else []
        )
        # What is left is the tear-down of a class or a module.
        if not members and type(test).__name__ == "_ErrorHolder":
            if status == "Failed":
                self.journal.write("error", text=f"{test.id()}: {text}")
            return
        # With the time between the tests, in which a class is set up.
        began, self.last_ending = self.last_ending, perf_counter()
        millis = (self.last_ending - began) * 1000 / (len(members) or 1)
        for member in members or [fields]:
            self.journal.write("test", status=status, text=text, millis=millis, **member)
