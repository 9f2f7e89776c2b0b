"""Puts alfred's hooks into pytest, unittest, Django and tox, once a program imports one of them."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType
    from typing import Any

HERE = os.path.dirname(__file__)
HOOKS = {
    "_pytest.config": "alfred_pytest",
    "unittest": "alfred_unittest",
    "django.test.runner": "alfred_django",
    "tox": "alfred_tox",
}


def load(name: str) -> Any:
    """One of the files beside this one, whatever the program has made of `sys.path`."""
    if name not in sys.modules:
        spec = PathFinder.find_spec(name, [HERE])
        if spec is None or spec.loader is None:
            raise ImportError(name)
        sys.modules[name] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[name])
    return sys.modules[name]


class RunnerFinder:
    """Leaves finding a runner to the other finders, and hooks it when it has loaded."""

    def __init__(self) -> None:
        self.asking: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Another finder may ask all finders in turn, as this one does.
        if name not in HOOKS or name in self.asking:
            return None
        self.asking.add(name)
        try:
            for finder in list(sys.meta_path):
                spec = (
                    finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
                )
                if spec is not None:
                    hook_after_loading(spec.loader, name)
                    return spec
            return None
        finally:
            self.asking.discard(name)


def hook_after_loading(loader: Any, name: str) -> None:
    execute = getattr(loader, "exec_module", None)
    if execute is None:
        return

    def execute_and_hook(module: ModuleType) -> None:
        execute(module)
        # The directory is gone for a process that outlives the command.
        if module.__name__ == name and os.path.isdir(HERE):
            load("alfred_journal")
            load(HOOKS[name]).install(module)

    loader.exec_module = execute_and_hook


def run_the_one_that_this_hides() -> None:
    """That of a worktree comes before this one, and has run it."""
    later = sys.path[sys.path.index(HERE) + 1 :] if HERE in sys.path else []
    of_worktree = os.path.join(".alfred", "python")
    others = [it for it in later if it != HERE and not it.endswith(of_worktree)]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


if os.path.dirname(HERE) in (os.environ.get("ALFRED_READING"), os.environ.get("ALFRED_WORKER_OF")):
    sys.meta_path.insert(0, RunnerFinder())
run_the_one_that_this_hides()
