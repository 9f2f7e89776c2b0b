"""Has Python import from this worktree what it would have imported from another checkout.

An editable install names the user's checkout: as an entry of `sys.path`, in a finder of its own, or
by a symlink. This looks at where an import would really come from, so it serves for all of those.
"""

from __future__ import annotations

import _thread
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec, spec_from_file_location

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

with open(os.path.join(os.path.dirname(__file__), "checkouts"), "rb") as listing:
    WORKTREE, *CHECKOUTS = os.fsdecode(listing.read()).split("\0")
INTERPRETER = os.path.realpath(sys.base_prefix)


def is_inside(path: str, directory: str) -> bool:
    return (path + os.sep).startswith(directory + os.sep)


def redirected(path: str) -> str | None:
    """What stands for a path in the worktree; None for one that is not the project's code."""
    real = os.path.realpath(path)
    for checkout in CHECKOUTS:
        if is_inside(real, checkout):
            # A worktree of the user's may lie inside another.
            if is_inside(real, WORKTREE) and is_inside(WORKTREE, checkout):
                return None
            rest = real[len(checkout) :]
            is_installed = "site-packages" in rest.split(os.sep)
            is_standard = is_inside(INTERPRETER, checkout) and is_inside(real, INTERPRETER)
            return None if is_installed or is_standard else WORKTREE + rest
    return None


class WorktreeFinder:
    """Asks the other finders, and swaps an answer in another checkout for the file here."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.asking: set[tuple[int, str]] = set()

    def extend_search_path(self) -> None:
        """The old entry stays behind the new one, since a package's metadata may lie there."""
        for entry in [it for it in sys.path if isinstance(it, str) and it not in self.seen]:
            self.seen.add(entry)
            here = redirected(entry) if os.path.isabs(entry) else None
            if here is not None:
                sys.path.insert(sys.path.index(entry), here)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        # Another finder may ask all finders in turn, as this one does.
        question = (_thread.get_ident(), name)
        if question in self.asking:
            return None
        self.asking.add(question)
        try:
            spec = self.ask_the_others(name, path, target)
        finally:
            self.asking.discard(question)
        here = redirected(spec.origin) if spec and spec.origin and spec.has_location else None
        if spec is None or here is None:
            return spec
        if not os.path.exists(here):
            problem = f"No module named {name!r} in this worktree; only {spec.origin} has it"
            raise ModuleNotFoundError(problem, name=name)
        return spec_from_file_location(name, here)

    def ask_the_others(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None
    ) -> ModuleSpec | None:
        self.extend_search_path()
        if path is not None and any(redirected(entry) for entry in path):
            path = [redirected(entry) or entry for entry in path]
        for finder in list(sys.meta_path):
            if finder is not self and hasattr(finder, "find_spec"):
                spec = finder.find_spec(name, path, target)
                if spec is not None:
                    return spec
        return None


def run_the_one_that_this_hides() -> None:
    own = os.path.join(".alfred", "python")
    spec = PathFinder.find_spec("sitecustomize", [it for it in sys.path if not it.endswith(own)])
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(module_from_spec(spec))


FINDER = WorktreeFinder()
FINDER.extend_search_path()
sys.meta_path.insert(0, FINDER)
run_the_one_that_this_hides()
