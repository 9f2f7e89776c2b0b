"""Tells alfred what one run of a Python runner does. `journal.rs` reads it."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import sys
import time
from typing import Any

DIRECTORY = os.path.dirname(os.path.dirname(__file__))

with open(os.path.join(DIRECTORY, "settings.json"), "rb") as settings:
    SETTINGS: dict[str, Any] = json.load(settings)

# Tests replace these with fakes.
write_bytes, to_json, environment = os.write, json.dumps, os.environ
# freezegun finds the clock's functions among a module's names, but not inside a tuple.
CLOCK = (time.perf_counter,)


def is_wanted() -> bool:
    """Whether a runner that starts now is the command's own, and not one that a test started."""
    return environment.get("ALFRED_READING") == DIRECTORY


class Selection:
    """The tests that a runner is to run: by the keys of an earlier run, or as the source has them."""

    def __init__(self, runner: str) -> None:
        only = [test for test in SETTINGS["only"] or [] if test["runner"] == runner]
        written = SETTINGS["written"] or []
        self.keys: set[str] = {test["key"] for test in only}
        self.written = by_path(written)
        # The real paths of the files that hold them; None when one is not known.
        self.files: set[str] | None = None
        if all(test["file"] for test in only):
            self.files = {real_path(test["file"]) for test in only + written}

    def has_written(self, file: str | None, title: str, key: str) -> bool:
        return holds(self.written, file, title, key)


def by_path(all_tests: list[Any]) -> dict[str, Any]:
    return {real_path(it["file"]): {**it, "keys": set(it["keys"])} for it in all_tests}


def holds(by_file: dict[str, Any], file: str | None, title: str, key: str) -> bool:
    tests = by_file.get(real_path(file)) if file and by_file else None
    return tests is not None and (
        tests["is_whole"] or title in tests["names"] or key in tests["keys"]
    )


class TimeLimit:
    """Counts the time of the chosen tests that are not needed. `keys` are those of all chosen."""

    def __init__(self, keys: list[str]) -> None:
        limit = SETTINGS["time_limit"] or {"needed": [], "needed_words": [], "millis": None}
        self.needed = by_path(limit["needed"])
        self.words = [re.compile(rf"\b{re.escape(word)}\b") for word in limit["needed_words"]]
        has_all = all(any(word.search(key) for key in keys) for word in self.words)
        self.left = limit["millis"] / 1000 if limit["millis"] and has_all else float("inf")
        self.started: float | None = None
        self.is_first = True

    def is_needed(self, file: str | None, title: str, key: str) -> bool:
        is_named = any(word.search(key) for word in self.words)
        return not file or is_named or holds(self.needed, file, title, key)

    def has_time(self) -> bool:
        """Asked between tests."""
        if self.started is not None:
            self.left -= CLOCK[0]() - self.started
            self.started = None
        return self.left > 0

    def start(self, is_needed: bool) -> None:
        """The first test does not count, since it sets up what all share, such as a database."""
        self.started = None if is_needed or self.is_first else CLOCK[0]()
        self.is_first = False


def selected(runner: str) -> Selection | None:
    """None for all tests."""
    if SETTINGS["only"] is None and SETTINGS["written"] is None:
        return None
    open(os.path.join(DIRECTORY, "narrowed"), "w").close()
    return Selection(runner)


def named_file() -> str | None:
    """The file that is to run in place of the tests that the command names, if it is this runner's."""
    named = SETTINGS["file"]
    path = real_path(named["path"]) if named else ""
    is_here = path.startswith(os.path.join(os.path.realpath(os.getcwd()), ""))
    is_own = path.endswith(".py") and (is_here or named["is_forced"])
    return path if is_own and os.path.isfile(path) else None


def importable_name(path: str) -> str:
    """The name of a file's module. Its package's parent is put on `sys.path` if need be."""
    for name, module in list(sys.modules.items()):
        if name != "__main__" and getattr(module, "__dict__", {}).get("__file__") == path:
            return name
    directory, names = os.path.dirname(path), [os.path.basename(path)[: -len(".py")]]
    while os.path.isfile(os.path.join(directory, "__init__.py")):
        directory, package = os.path.split(directory)
        names.insert(0, package)
    if directory not in map(os.path.realpath, sys.path):
        sys.path.insert(0, directory)
    return ".".join(names)


@functools.lru_cache(maxsize=None)
def real_path(file: str) -> str:
    return str(os.path.realpath(os.path.join(SETTINGS["root"], file)))


def describe(error: BaseException | None) -> str:
    """The type of an exception, and the first line of its message."""
    message = ""
    # Any `__str__` may raise.
    with contextlib.suppress(Exception):
        message = str(error).strip()
    return ": ".join([type(error).__name__, *message.splitlines()[:1]])


def subtest_name(test: str, message: object, parameters: dict[str, str]) -> str:
    """The same in every run, so without the addresses that `repr` shows.

    Nothing tells subtests with no description apart, so those go by their test's name.
    """
    parts = [] if message is None else [str(message)]
    parts += [f"{name}={value}" for name, value in parameters.items()]
    description = re.sub(r" at 0x[0-9a-fA-F]+", "", ", ".join(parts))
    return f"{test}[{description}]" if description else test


class Journal:
    """One run. While it is open, no other runner reports."""

    def __init__(self, runner: str) -> None:
        self.pid = os.getpid()
        path = os.path.join(DIRECTORY, "journal", f"{time.time_ns()}-{self.pid}")
        self.file = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.output = own_output()
        self.hidden = hide_variables()
        self.write("begin", runner=runner, is_marked=self.output is not None)
        self.mark("begin none 0 /")

    def write(self, event: str, **fields: object) -> None:
        self.put(self.file, to_json({"event": event, **fields}) + "\n")

    def mark(self, words: str) -> None:
        """Sets the runner's output apart, since what its tests print may look like a runner's."""
        if self.output is not None:
            self.put(self.output, f"\x1ealfred-tests {words}\n")

    def put(self, descriptor: int, text: str) -> None:
        # A test may fork, and go on in both processes.
        if os.getpid() == self.pid:
            try:
                write_bytes(descriptor, text.encode())
            except OSError:
                return

    def close(self, event: str | None) -> None:
        """`end` after a whole run, `void` when no test was meant to run, None when cut short."""
        if event is not None:
            self.write(event)
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except (OSError, ValueError, AttributeError):
                continue
        self.mark("end")
        environment.update(self.hidden)


def own_output() -> int | None:
    """Standard output, if nothing but alfred reads it."""
    try:
        return os.dup(1) if str(os.fstat(1).st_ino) == environment.get("ALFRED_OUTPUT") else None
    except OSError:
        return None


def hide_variables() -> dict[str, str]:
    """Takes back the variables that would alter a runner that a test starts, and returns them."""
    hidden = {"ALFRED_READING": environment.pop("ALFRED_READING")}
    for name, added in SETTINGS["added"].items():
        value = environment.get(name, "")
        if added in value:
            hidden[name] = environment.pop(name)
            if value.replace(added, "").strip():
                environment[name] = value.replace(added, "").strip()
    return hidden
