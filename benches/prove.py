#!/usr/bin/env python3
"""Runs `alfred prove` on commits that maintainers merged, and counts the verdicts.

It checks each commit out in the repository itself, whose tests must be ready to run, and puts HEAD
back at the end. Nothing is fetched, and alfred is not built: ALFRED names the binary, else the one
on PATH is measured.
"""

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

NAMED_PERCENT = 95
SLOW_SUITE_SECONDS = 30
MUTANT_OUTCOMES = ("caught", "missed", "timeout", "unviable")


@dataclass
class Change:
    base: str
    commit: str
    test: str = ""


@dataclass
class Tally:
    verdicts: Counter[str] = field(default_factory=Counter)
    fixes: int = 0
    named: int = 0
    # The ratios of times, by what was measured against what.
    ratios: dict[str, list[float]] = field(default_factory=dict)


def git(*arguments: str) -> str:
    done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"git {' '.join(arguments)}: {done.stderr}")
    return done.stdout


def resolve(revision: str) -> str:
    return git("rev-parse", "--verify", f"{revision}^{{commit}}").strip()


def timed(command: list[str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    done = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    return time.perf_counter() - start, done


def changes(args: argparse.Namespace) -> list[Change]:
    if args.range:
        base, _, commit = args.range.partition("..")
        return [Change(resolve(base), resolve(commit))]
    if args.commits:
        lines = args.commits.read_text().splitlines()
    else:
        log = ["rev-list", "--first-parent", "--min-parents=1", "--reverse"]
        lines = git(*log, f"-{args.last}", "HEAD").splitlines()
    listed = []
    for commit, *label in (line.split("\t") for line in lines if line.strip()):
        if label and (len(label) != 2 or label[0] != "fix" or not label[1]):
            sys.exit(f"{args.commits}: {commit} may be followed only by 'fix' and a test's name")
        listed.append(Change(resolve(f"{commit}^"), resolve(commit), label[1] if label else ""))
    return listed


def rules(value: object) -> set[str]:
    """The rules of the findings, wherever in a report they lie."""
    if isinstance(value, dict):
        return {value["rule"]} if "rule" in value else rules(list(value.values()))
    return set().union(*map(rules, value)) if isinstance(value, list) else set()


def names(test: str, passing: list[str]) -> bool:
    """A runner adds the file, the enclosing groups and the parameters to the source's name."""
    return any(re.search(rf"(?<!\w){re.escape(test)}(?!\w)", name) for name in passing)


def prove(args: argparse.Namespace, change: Change, *flags: str) -> tuple[float, Any]:
    command = [args.alfred, "prove", "--json", "--base", change.base, *flags]
    command += ["--verify", args.test] if args.test else []
    command += ["--mutants"] if args.mutants else []
    seconds, done = timed(command)
    if args.keep:
        name = f"{change.base[:12]}..{change.commit[:12]}" if args.range else change.commit
        (args.keep / f"{name}{''.join(flags)}.json").write_text(done.stdout)
    try:
        report = json.loads(done.stdout)
    except json.JSONDecodeError:
        report = {}
    if not report.get("proof"):
        reason = report.get("error", {}).get("message", done.stderr.strip())
        print(f"{change.commit[:8]}: alfred exited {done.returncode}: {reason}", file=sys.stderr)
    return seconds, report


def is_compiled() -> bool:
    return any(Path(name).exists() for name in ("Cargo.toml", "go.mod", "pom.xml"))


def build_in_a_worktree(args: argparse.Namespace, change: Change) -> None:
    """Leaves a worktree in which the base has been set up and built."""
    git("checkout", "-q", "--force", "--detach", change.base)
    with tempfile.NamedTemporaryFile(dir=".", prefix="warm-up-", suffix=".md"):
        command = [args.alfred, "prove", "--base", change.base]
        timed(command + (["--verify", args.test] if args.test else []))


def forget_results() -> None:
    """Removes all that alfred has kept of this repository's tests, and leaves its builds."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "alfred-worktrees")
    own = Path(git("rev-parse", "--git-common-dir").strip()).resolve()
    for note in cache.glob("*.of"):
        if Path(note.read_text()) == own:
            for kept in [
                note.with_suffix(".records"),
                *cache.glob(f"{note.stem}/*/.alfred/passes"),
            ]:
                shutil.rmtree(kept, ignore_errors=True)


def suite(change: Change, commands: list[str]) -> float | None:
    """Times the tests, in a compiled language with the rebuild that the change causes."""
    for revision in (change.base, change.commit) if is_compiled() else (change.commit,):
        git("checkout", "-q", "--force", "--detach", revision)
        # Otherwise go would answer from its cache.
        runs = [timed(["env", "GOFLAGS=-count=1", "sh", "-c", command]) for command in commands]
    passed = runs and all(done.returncode == 0 for _, done in runs)
    return sum(seconds for seconds, _ in runs) if passed else None


def costs(
    args: argparse.Namespace, change: Change, full: float, commands: list[str]
) -> dict[str, float]:
    """The ratios of one change. `full` is the time of its full proof."""
    plain = suite(change, commands)
    if plain is None:
        return {}
    size = f"suites {'from' if plain >= SLOW_SUITE_SECONDS else 'under'} {SLOW_SUITE_SECONDS} s"
    forget_results()
    ratios = {
        f"full, {size}": full / plain,
        f"quick, {size}": prove(args, change, "--quick")[0] / plain,
    }
    if args.reprove:
        seconds, done = timed([args.reprove, "verify", "--no-llm", "--base", change.base])
        if done.returncode == 0:
            ratios |= {f"reprove, {size}": seconds / plain, "full against reprove": full / seconds}
        else:
            print(f"reprove exited {done.returncode}: {done.stderr}", file=sys.stderr)
    return ratios


def cargo_mutants(change: Change) -> tuple[float, int] | None:
    with tempfile.TemporaryDirectory() as scratch:
        diff = Path(scratch, "change.diff")
        git("diff", "--no-ext-diff", f"--output={diff}", change.base, change.commit)
        seconds, done = timed(["cargo", "mutants", "--in-diff", str(diff), "--output", scratch])
        # 2 and 3 say that a mutant was missed or timed out.
        if done.returncode not in (0, 2, 3):
            print(f"cargo mutants exited {done.returncode}: {done.stderr}", file=sys.stderr)
            return None
        lists = [Path(scratch, f"mutants.out/{outcome}.txt") for outcome in MUTANT_OUTCOMES]
        count = sum(len(path.read_text().splitlines()) for path in lists if path.exists())
        return (seconds, count) if count else None


def measure(args: argparse.Namespace, change: Change, tally: Tally) -> str:
    if args.cost or args.mutants:
        if is_compiled() or not tally.verdicts:
            build_in_a_worktree(args, change)
        forget_results()
    git("checkout", "-q", "--force", "--detach", change.commit)
    seconds, report = prove(args, change)
    proof = report.get("proof") or {}
    verdict = proof.get("verdict", "error")
    named = names(change.test, proof.get("tests", {}).get("now_passing", []))
    tally.verdicts[verdict] += 1
    cells = [change.commit[:8], f"{verdict:16}", f"{proof.get('runs', 0):2} runs"]
    cells += [f"{seconds:5.1f} s", ",".join(sorted(rules(report))) or "-"]
    if change.test:
        tally.fixes += 1
        tally.named += named and verdict == "proved"
        cells.append("test named" if named else "test NOT named")
    if args.cost and proof:
        ratios = costs(args, change, seconds, [args.test] if args.test else report["commands"])
        for name, ratio in ratios.items():
            tally.ratios.setdefault(name, []).append(ratio)
        cells += [f"{name}: {ratio:.2f}" for name, ratio in ratios.items()] or ["no suite passed"]
    if args.mutants and proof:
        if theirs := cargo_mutants(change):
            tally.ratios.setdefault("against cargo mutants", []).append(seconds / theirs[0])
            ours = f"{len(proof.get('mutants') or [])} mutants in {seconds / theirs[0]:.2f}"
            cells.append(f"{ours} of the time of cargo mutants ({theirs[1]} in {theirs[0]:.1f} s)")
        else:
            cells.append("cargo mutants tried none")
    return "  ".join([*cells, git("log", "-1", "--format=%s").strip()])


def summarise(tally: Tally) -> None:
    counts = ", ".join(f"{count} {verdict}" for verdict, count in tally.verdicts.most_common())
    print(f"\n{tally.verdicts.total()} judged: {counts}\nrefuted: {tally.verdicts['refuted']}")
    print(f"fixes proved, naming their test: {tally.named} of {tally.fixes}")
    for name, ratios in sorted(tally.ratios.items()):
        spread = f"median {statistics.median(ratios):.2f}, maximum {max(ratios):.2f}"
        print(f"time, {name}: {spread}, of {len(ratios)}")
    if tally.verdicts["refuted"] or tally.verdicts["error"]:
        sys.exit("a change was refuted, or not judged")
    if 100 * tally.named < NAMED_PERCENT * tally.fixes:
        sys.exit(f"fewer than {NAMED_PERCENT}% of the fixes were proved by their test")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument(
        "--commits",
        type=Path,
        metavar="FILE",
        help="a hash a line; for a bug fix also a tab, 'fix', a tab and the name of its test",
    )
    which.add_argument("--last", type=int, metavar="N", help="on the first-parent line of HEAD")
    which.add_argument("--range", metavar="A..B", help="judged as one change")
    parser.add_argument("--test", metavar="CMD", help="without it, alfred finds the command")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="save each report there")
    against = parser.add_mutually_exclusive_group()
    against.add_argument("--cost", action="store_true", help="time against the project's suite")
    against.add_argument("--mutants", action="store_true", help="time against `cargo mutants`")
    parser.add_argument(
        "--reprove", metavar="PROGRAM", help="with --cost, time it too; install it beside the tests"
    )
    args = parser.parse_args()
    if args.range and ".." not in args.range:
        parser.error("--range takes A..B")
    alfred = shutil.which(os.environ.get("ALFRED", "alfred"))
    if alfred is None:
        sys.exit("no alfred to run: set ALFRED to the binary")
    args.alfred = os.path.abspath(alfred)
    args.commits = args.commits and args.commits.resolve()
    args.keep = args.keep and args.keep.resolve()
    os.chdir(args.repository)
    if dirty := git("status", "--porcelain"):
        sys.exit(f"{args.repository} has uncommitted changes:\n{dirty}")
    listed = changes(args)
    if not listed:
        sys.exit("there is no commit to judge")
    if args.keep:
        args.keep.mkdir(parents=True, exist_ok=True)

    head = git("branch", "--show-current").strip() or resolve("HEAD")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    tally = Tally()
    try:
        for change in listed:
            print(measure(args, change, tally), flush=True)
    except KeyboardInterrupt:
        sys.exit("interrupted")
    finally:
        git("checkout", "-q", "--force", head, "--")
    summarise(tally)


if __name__ == "__main__":
    main()
