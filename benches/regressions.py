"""Finds regressions in a repository's history, for `challenge.py`.

A commit is a regression when a test that a later fix brings passes on the commit's parent and fails on the
commit, and fails before the fix and passes after it. `git blame` on the lines that a fix edits says which
commits to try, and `alfred try` runs the tests.
"""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCE = re.compile(r"\.(py|[cm]?[jt]sx?|go|rs)$")
TEST_SIDE = re.compile(r"(^|/)(tests?|__tests__|spec)/|(^|/)test_[^/]*$|[._](test|spec)\.\w+$")
NO_CODE = re.compile(r"(^|/)(docs?|examples?|scripts|bench\w*|website|app|\.\w+)/|\.d\.ts$|config")
SAYS_REGRESSION = re.compile(
    r"regress|revert|broke|introduced|no longer|again|restore", re.IGNORECASE
)
# A fix that edits more files or lines than this does more than fix.
MOST_TEST_FILES, MOST_LINES = 3, 120
SUSPECTS_EACH = 2
SECONDS_EACH = 45


@dataclass
class Commit:
    id: str
    time: int
    message: str
    code: list[str]
    tests: list[str]
    lines_of_code: int


@dataclass
class Checkout:
    """A repository, whose checkout is moved from commit to commit."""

    root: Path
    alfred: str
    verify: list[str]

    def git(self, *words: str) -> str:
        command = ["git", "-c", "core.hooksPath=/dev/null", *words]
        done = subprocess.run(command, cwd=self.root, capture_output=True, check=False)
        if done.returncode:
            sys.exit(f"git {' '.join(words)}: {done.stderr.decode(errors='replace')}")
        return done.stdout.decode(errors="replace")

    def judge(self, commit: str, *words: str) -> Any:
        """The JSON of one of alfred's commands on a commit, against its parent."""
        self.git("checkout", "-q", "--force", "--detach", commit)
        return self.alfred_on(commit, list(words))

    def alfred_on(self, commit: str, words: list[str], seconds: int | None = None) -> Any:
        """Nothing, if it takes longer than `seconds`."""
        flags = ["--json", "--base", f"{commit}^", *[f"--verify={it}" for it in self.verify]]
        command = [self.alfred, words[0], *flags, *words[1:]]
        try:
            done = subprocess.run(
                command, cwd=self.root, capture_output=True, check=False, timeout=seconds
            )
        except subprocess.TimeoutExpired:
            return {}
        return json.loads(done.stdout)

    def tests_that(self, outcome: str, commit: str, files: dict[str, str]) -> set[str]:
        """The tests in these files for which `alfred try` has this outcome at a commit."""
        self.git("checkout", "-q", "--force", "--detach", commit)
        new = [self.root / path for path in files if not (self.root / path).exists()]
        try:
            for path, text in files.items():
                (self.root / path).parent.mkdir(parents=True, exist_ok=True)
                (self.root / path).write_text(text)
            tried = self.alfred_on(commit, ["try", "--", *files], SECONDS_EACH)
        finally:
            for place in new:
                place.unlink(missing_ok=True)
        # One that does not load has not been seen to fail.
        tests = [
            it for it in tried.get("tests", []) if "does not load" not in it["old"] + it["new"]
        ]
        return {it["test"] for it in tests if it["outcome"] == outcome}

    def commits(self, tip: str, since: str) -> list[Commit]:
        """Those with one parent that change code, newest first."""
        log = ["log", "--no-merges", "--min-parents=1", "--no-renames", "--numstat"]
        text = self.git(*log, f"--since={since}", "--format=%x01%H %ct %B%x02", tip)
        commits = []
        for entry in text.split("\x01")[1:]:
            head, stat = entry.split("\x02")
            rows = [row.split("\t") for row in stat.strip().splitlines()]
            rows = [row for row in rows if SOURCE.search(row[2]) and row[0] != "-"]
            tests = [row[2] for row in rows if TEST_SIDE.search(row[2]) and row[0] != "0"]
            code = [
                row for row in rows if not TEST_SIDE.search(row[2]) and not NO_CODE.search(row[2])
            ]
            lines = sum(int(row[0]) + int(row[1]) for row in code)
            name, time, message = head.split(" ", 2)
            commits.append(Commit(name, int(time), message, [row[2] for row in code], tests, lines))
        return [it for it in commits if it.code]

    def suspects(self, fix: Commit) -> list[str]:
        """The commits that wrote the lines which a fix edits or adds to, most lines first."""
        authors: Counter[str] = Counter()
        for path in fix.code:
            diff = self.git("diff", "-U0", f"{fix.id}^", fix.id, "--", path)
            spans = [
                (int(at), int(count or 1))
                for at, count in re.findall(r"(?m)^@@ -(\d+),?(\d*)", diff)
            ]
            ranges = [f"-L{at},+{count or 2}" for at, count in spans if at > 0]
            if ranges:
                blame = self.git("blame", "-w", "-l", "-s", *ranges, f"{fix.id}^", "--", path)
                authors.update(line[:40] for line in blame.splitlines())
        return [name for name, _ in authors.most_common()]


def pairs(checkout: Checkout, commits: list[Commit]) -> list[tuple[Commit, Commit]]:
    """Each fix with a commit that it may be the fix of, the likeliest first."""
    by_id = {it.id: it for it in commits}
    found = []
    for fix in commits:
        if 0 < len(fix.tests) <= MOST_TEST_FILES and fix.lines_of_code <= MOST_LINES:
            suspects = [by_id[it] for it in checkout.suspects(fix) if it in by_id]
            found += [(fix, suspect) for suspect in suspects[:SUSPECTS_EACH]]

    def doubt(pair: tuple[Commit, Commit]) -> tuple[bool, bool, int]:
        fix, suspect = pair
        says_fix = "fix" in fix.message.lower()
        return not SAYS_REGRESSION.search(fix.message), not says_fix, fix.time - suspect.time

    return sorted(found, key=doubt)


def find(
    checkout: Checkout, commits: list[Commit], most_tries: int
) -> Iterator[tuple[Commit, Commit]]:
    """Each regression once, with its fix."""
    seen = set()
    for fix, suspect in pairs(checkout, commits)[:most_tries]:
        if suspect.id in seen:
            continue
        files = {path: checkout.git("show", f"{fix.id}:{path}") for path in fix.tests}
        broken = checkout.tests_that("broken", suspect.id, files)
        if broken and broken & checkout.tests_that("fixed", fix.id, files):
            seen.add(suspect.id)
            yield suspect, fix
