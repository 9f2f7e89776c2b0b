#!/usr/bin/env python3
"""Builds its inputs, and prints each ratio of alfred to what it is measured against.

Usage: benches/run.py [GROUP...]    groups: hook status complete review validate dev plans report

Both sides of a ratio run in turns within one run, and medians are compared.
With ALFRED set to a binary, that one is measured and nothing is built.
"""

import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from inputs import ROOT, TOOLS, Repo, plan_text
from sources import real_sources

Action = Callable[[], object]
PYTHON = "Debian's `python3 -c pass`"
LIZARD = "`lizard -t 2`"
LANGUAGES = {
    ".py": "Python",
    ".rs": "Rust",
    ".go": "Go",
    ".js": "JavaScript",
    ".ts": "TypeScript",
    ".java": "Java",
    ".rb": "Ruby",
    ".php": "PHP",
    ".c": "C",
    ".h": "C++",
}


def seconds(action: Action) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def row(what: str, against: str, ours: float, theirs: float, must: float) -> None:
    ratio = ours / theirs
    verdict = "met" if ratio <= must else "MISSED"
    times = f"{ours * 1000:.1f} / {theirs * 1000:.1f}"
    print(f"| {what} | {against} | {times} | {ratio:.2f} | {must:g}, {verdict} |", flush=True)


def race(ours: Action, theirs: Action, rounds: int) -> tuple[float, float]:
    ours()
    theirs()
    pairs = [(seconds(ours), seconds(theirs)) for _ in range(rounds)]
    return statistics.median(p[0] for p in pairs), statistics.median(p[1] for p in pairs)


def hook(scratch: Path) -> None:
    repo = Repo.with_files(scratch / "hook", 10_000)

    def event(name: str, **fields: object) -> Action:
        text = json.dumps({"hook_event_name": name, "session_id": "s", **fields})
        return lambda: repo.run("alfred hook", text)

    write = {"tool_name": "Write", "tool_input": {"file_path": "src/new.py"}}
    shell = {"tool_name": "Bash", "tool_input": {"command": "alfred status"}}
    python, status = repo.action("/usr/bin/python3 -c pass"), repo.action("git status")
    for what, action, must in [
        ("before a file tool", event("PreToolUse", **write), 0.3),
        ("after a file tool", event("PostToolUse", **write), 0.3),
        ("before a shell tool", event("PreToolUse", **shell), 0.6),
        ("after a shell tool", event("PostToolUse", **shell), 0.6),
    ]:
        row(f"hook: {what}", PYTHON, *race(action, python, 100), must)
    for what, action in [
        ("session start", event("SessionStart")),
        ("ordinary prompt", event("UserPromptSubmit", prompt="hello")),
        ("mode prompt", event("UserPromptSubmit", prompt="ACT: go")),
        ("stop", event("Stop")),
    ]:
        row(f"hook: {what}, 10,000 files", "`git status`", *race(action, status, 30), 3)

    def refused_stop() -> None:
        event("Stop", session_id=next(sessions))()

    sessions = map(str, range(1000))
    repo.write("alfred.toml", '[test]\ncommand = "sh test.sh"\n')
    repo.write("src/new.py", "x = 1\n")
    row(
        "hook: stop that is refused, 10,000 files",
        "`git status`",
        *race(refused_stop, status, 30),
        3,
    )


def status(scratch: Path) -> None:
    for count in (10_000, 100_000):
        repo = Repo.with_files(scratch / f"status-{count}", count)
        ours, git = repo.action("alfred checklist status --allow-stale"), repo.action("git status")
        what = f"`checklist status`, {count:,} files"
        row(f"{what}, clean", "`git status`", *race(ours, git, 15), 2)
        repo.change(20)
        row(f"{what}, 20 changed", "`git status`", *race(ours, git, 15), 3)
        if count == 10_000:
            times = race(repo.action("alfred review"), git, 15)
            row("`review`, 20 of 10,000 files changed", "`git status`", *times, 6)


def complete(scratch: Path) -> None:
    repo = Repo.with_files(scratch / "complete", 20)
    entry = {"id": "t", "name": "t", "entry": "test -d .", "language": "system"}
    hooks = [{**entry, "always_run": True, "pass_filenames": False}]
    repo.write(
        ".pre-commit-config.yaml", json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})
    )
    repo.commit()
    times = race(repo.action("alfred checklist complete C1"), repo.action("prek run"), 50)
    row("`checklist complete`, trivial command", "`prek run`, one hook", *times, 1.5)


def review(scratch: Path) -> None:
    sources = list(real_sources(400))
    whole = Repo(scratch / "review")
    for suffix, language in LANGUAGES.items():
        repo = Repo(scratch / f"review{suffix}")
        for number, source in enumerate(it for it in sources if it.suffix == suffix):
            shutil.copy(source, repo.root / f"f{number}{suffix}")
        report = json.loads(repo.run("alfred review --all --json", ok=(0, 1)))
        for skipped in report["metrics"]["not_measured"]:
            (repo.root / skipped["file"]).unlink()
        repo.commit()
        files = [shutil.copy(file, whole.root) for file in repo.root.glob("f*")]
        first, lizard = partial(look_at_all, repo, is_first=True), partial(run_lizard, repo)
        row(f"`review --all`, {language}, {len(files)} files", LIZARD, *race(first, lizard, 3), 0.2)
        agreement(report["metrics"]["functions"], lizard())

    whole.commit()
    time.sleep(1.1)
    whole.run("git status")
    theirs = statistics.median(seconds(partial(run_lizard, whole)) for _ in range(3))
    looks: list[tuple[str, Action, float]] = [
        ("`review --all`, all of them", partial(look_at_all, whole, is_first=True), 0.2),
        ("the same, a second time", partial(look_at_all, whole, is_first=False), 0.03),
        ("`trust`, a second time", partial(whole.run, "alfred trust", ok=(0, 1)), 0.03),
    ]
    for what, action, must in looks:
        action()
        row(what, LIZARD, statistics.median(seconds(action) for _ in range(3)), theirs, must)


def look_at_all(repo: Repo, is_first: bool) -> None:
    if is_first:
        shutil.rmtree(repo.root / ".git/alfred/cache", ignore_errors=True)
    repo.run("alfred review --all", ok=(0, 1))


def run_lizard(repo: Repo) -> str:
    return repo.run("lizard -t 2 --csv .", ok=(0, 1))


def agreement(functions: list[dict[str, str]], table: str) -> None:
    """Of the functions that either tool finds, those that both find with the same complexity."""
    ours = {(f["file"], int(f["line"])): int(f["cyclomatic_complexity"]) for f in functions}
    theirs = {
        (r[6].removeprefix("./"), int(r[9])): int(r[1]) for r in csv.reader(table.splitlines())
    }
    places, both = ours.keys() | theirs.keys(), ours.keys() & theirs.keys()
    same = sum(ours[place] == theirs[place] for place in both)
    shares = f"{same / len(places):.1%} of {len(places):,}; {same / len(both):.1%} of {len(both):,}"
    print(f"    agrees, of the functions that either and both find: {shares}")


def validate(scratch: Path) -> None:
    def a_step(steps: int) -> float:
        repo = Repo(Path(tempfile.mkdtemp(dir=scratch)) / "validate")
        repo.write("docs/plans/p/plan.md", plan_text(steps))
        repo.commit()
        repo.run("git switch -qc work")
        for number in range(1, steps + 1):
            repo.write(f"S{number}.txt", "done\n")
        time.sleep(1.1)
        repo.commit()
        return seconds(repo.action("alfred validate")) / steps

    row("`validate`, cost a step at 1,000 steps", "at 250", a_step(1000), a_step(250), 1.5)


def dev(scratch: Path) -> None:
    def once(steps: int, agent: str, jobs: int) -> float:
        repo = Repo(Path(tempfile.mkdtemp(dir=scratch)) / "dev")
        repo.write("docs/plans/p/plan.md", plan_text(steps))
        repo.write("alfred.toml", f"[agent]\ncommand = '{agent}touch $ALFRED_STEP.txt'\n")
        repo.commit()
        return seconds(repo.action(f"alfred dev --jobs {jobs}"))

    pairs = [(once(8, "sleep 2; ", 8), once(1, "sleep 2; ", 1)) for _ in range(3)]
    medians = [statistics.median(side) for side in zip(*pairs, strict=True)]
    row("`dev --jobs 8`, 8 two-second steps", "one step", medians[0], medians[1], 1.5)
    pairs = [(once(200, "", 1) / 200, once(20, "", 1) / 20) for _ in range(3)]
    long, short = (statistics.median(side) for side in zip(*pairs, strict=True))
    row("`dev`, cost a step at 200 steps", "at 20 steps", long, short, 1.5)
    row("`dev`, cost a step at 20 steps", "150 ms", short, 0.150, 1)


def prove(scratch: Path) -> None:
    def feature(count: int) -> Action:
        repo = Repo(scratch / f"prove-{count}")
        repo.write(".gitignore", "__pycache__\n")
        repo.write("alfred.toml", "[test]\ncommand = 'python3 -m unittest'\n")
        head = "import unittest\nclass T(unittest.TestCase):\n"
        repo.write("test_old.py", head + "    def test_old(self):\n        self.assertTrue(self)\n")
        repo.commit()
        for module in range(count // 50):
            code = (f"def f{n}(x):\n    return x * {n + 2}\n" for n in range(50))
            tests = (
                f"    def test_{n}(self):\n        self.assertEqual(m{module}.f{n}(3), {3 * n + 6})\n"
                for n in range(50)
            )
            repo.write(f"m{module}.py", "".join(code))
            repo.write(f"test_{module}.py", f"import m{module}\n{head}{''.join(tests)}")
        if f"tests hold {count} of {count}" not in repo.run("alfred prove --kind feature"):
            raise RuntimeError("not every function was knocked out")
        return repo.action("alfred prove --kind feature")

    large, small = race(feature(2000), feature(200), 3)
    row("`prove`, 2,000 new functions, each with its test", "200", large, small, 15)


def plans(scratch: Path) -> None:
    many, few = Repo(scratch / "many"), Repo(scratch / "few")
    for repo, count in ((many, 1000), (few, 100)):
        for number in range(count):
            repo.write(f"docs/plans/p{number}/plan.md", plan_text(3))
        repo.commit()
    for command in ("plan list", "status"):
        times = race(many.action(f"alfred {command}"), few.action(f"alfred {command}"), 20)
        row(f"`{command}`, 1,000 plans", "100 plans", *times, 10)

    def dev_among(count: int) -> tuple[float, float]:
        repo = Repo(scratch / f"among-{count}")
        for number in range(count):
            repo.write(f"docs/plans/p{number}/plan.md", plan_text(3).replace("in-progress", "done"))
        repo.write("docs/plans/open/plan.md", plan_text(3))
        repo.write("alfred.toml", "[agent]\ncommand = 'touch $ALFRED_STEP.txt'\n")
        time.sleep(1.1)
        repo.commit()
        git = statistics.median(seconds(repo.action("git status")) for _ in range(5))
        return seconds(repo.action("alfred dev")), git

    (large, git), (small, _) = dev_among(10_000), dev_among(1000)
    row("`dev`, three steps, among 10,000 plans", "among 1,000", large, small, 10)
    print(f"    that is {large / git:.0f} times `git status`")


def report(scratch: Path) -> None:
    def opened(lines: int) -> float:
        repo = Repo(scratch / f"report-{lines}")
        repo.write("README.md", "A shop\n")
        repo.commit()
        for number in range(max(1, lines // 250)):
            rows = (f"price_{row} = cents * {row} // 100\n" for row in range(min(lines, 250)))
            repo.write(f"src/m{number}.txt", "".join(rows))
        repo.write("check.sh", "test -s README.md\n")
        repo.run("alfred prove --verify=./check.sh", ok=(0, 1, 2))
        page = scratch / f"{lines}.html"
        repo.run(f"alfred report --html {page}")
        if page.read_text().count('class="add"') < lines:
            raise RuntimeError("the page does not hold the whole change")
        env = {**os.environ, "NODE_PATH": str(TOOLS / "npm/node_modules")}
        command = ["node", str(ROOT / "benches/browser.cjs"), str(page)]
        looks = [json.loads(subprocess.check_output(command, env=env)) for _ in range(3)]
        return statistics.median(float(view["millis"]) for look in looks for view in look) / 1000

    large, small = opened(5000), opened(10)
    row("the report's page, 5,000 lines, in Chromium", "one second", large, 1, 1)
    row("the same", "10 lines", large, small, 3)


def main(names: Iterable[str]) -> None:
    every = (hook, status, complete, review, validate, prove, dev, plans, report)
    groups = {group.__name__: group for group in every}
    binary = Path(os.environ.get("ALFRED") or ROOT / "target/release/alfred").resolve()
    if "ALFRED" not in os.environ:
        subprocess.run([ROOT / ".ci/tools"], check=True)
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    print("| What | Against | ms | Ratio | At most |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "alfred").symlink_to(binary)
        Repo.path = f"{scratch}:{TOOLS / 'py/bin'}:{os.environ['PATH']}"
        for name in names or groups:
            groups[name](Path(scratch))


if __name__ == "__main__":
    main(sys.argv[1:])
