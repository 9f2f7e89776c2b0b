#!/usr/bin/env python3
"""Measures `alfred prove --challenge` on a repository's history.

It finds commits that were later fixed as regressions, mixes them with others, and has the agent challenge
each, oldest first. A regression is hit when a test that alfred reports fails before the maintainers' fix
and passes after it. What is reported on the other commits is listed, for somebody to judge.

The checkout must be clean, with its dependencies installed. It is moved from commit to commit, and put back.
With ALFRED set to a binary, that one is measured and nothing is built.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import regressions
from regressions import Checkout

ROOT = Path(__file__).resolve().parent.parent


@dataclass
class Case:
    commit: str
    time: int
    subject: str
    # None for a commit that is not known to be a regression.
    fix: str | None
    # The proof's `challenge`; None until an agent has answered.
    challenge: Any = None
    is_hit: bool = False


def choose(checkout: Checkout, tip: str, args: argparse.Namespace) -> list[Case]:
    commits = checkout.commits(tip, args.since)
    cases = []
    for commit, fix in regressions.find(checkout, commits, args.tries):
        cases.append(Case(commit.id, commit.time, commit.message.splitlines()[0], fix.id))
        print(f"{commit.id[:8]} is fixed by {fix.id[:8]}: {cases[-1].subject}", file=sys.stderr)
        if len(cases) == args.regressions:
            break
    others = [it for it in commits if all(it.id != case.commit for case in cases)]
    for commit in random.Random(args.seed).sample(others, min(args.others, len(others))):
        cases.append(Case(commit.id, commit.time, commit.message.splitlines()[0], None))
    # An agent that remembers one commit then knows nothing of a later one's fix.
    return sorted(cases, key=lambda it: it.time)


def challenge(checkout: Checkout, case: Case, agent: str) -> None:
    result = checkout.judge(case.commit, "prove", "--quick", f"--challenge={agent}")
    case.challenge = result.get("proof", {}).get("challenge")
    if case.challenge is None:
        why = result.get("error") or result["skipped"] or "it changes no code"
        print(f"{case.commit[:8]} was not challenged: {why}", file=sys.stderr)
    elif case.fix and case.challenge["regressions"]:
        shown = case.challenge["regressions"]
        fixed = checkout.tests_that("fixed", case.fix, {it["file"]: it["source"] for it in shown})
        case.is_hit = any(it["test"] in fixed for it in shown)


def report(cases: list[Case]) -> None:
    for case in cases:
        for test in (
            case.challenge["regressions"] + case.challenge["unmet"] if case.challenge else []
        ):
            kind = "hit" if case.is_hit else "regression" if case.fix else "other"
            print(f"{case.commit[:8]} ({kind}) {test['test']}: {test['says']}")
    print("\n| Commits | Chosen | Challenged | With a remark | Hit |\n|---|---|---|---|---|")
    for name, is_regression in [("regressions", True), ("others", False)]:
        own = [it for it in cases if (it.fix is not None) == is_regression]
        answers = [it.challenge for it in own if it.challenge]
        remarks = sum(bool(it["regressions"] or it["unmet"]) for it in answers)
        hits = sum(it.is_hit for it in own) if is_regression else ""
        print(f"| {name} | {len(own)} | {len(answers)} | {remarks} | {hits} |")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument(
        "--agent", help="a preset or a command; without one, commits are only chosen"
    )
    parser.add_argument("--verify", action="append", default=[], help="the test command")
    parser.add_argument("--since", default="3 years ago", help="no older commit is looked at")
    parser.add_argument("--regressions", type=int, default=10, help="at most so many")
    parser.add_argument("--others", type=int, default=10)
    parser.add_argument("--tries", type=int, default=200, help="pairs of a fix and a suspect")
    parser.add_argument("--seed", type=int, default=1, help="for the choice of the others")
    parser.add_argument("--state", type=Path, help="keeps the commits and answers, to go on from")
    return parser.parse_args()


def main() -> None:
    args = arguments()
    alfred = os.environ.get("ALFRED")
    if alfred is None:
        subprocess.run(["cargo", "build", "-q", "--release", "--locked"], cwd=ROOT, check=True)
        alfred = str(ROOT / "target/release/alfred")
    checkout = Checkout(args.repository.resolve(), os.path.abspath(alfred), args.verify)
    if checkout.git("status", "--porcelain"):
        sys.exit(f"{args.repository} has uncommitted files, which this would overwrite")
    tip = checkout.git("rev-parse", "HEAD").strip()
    branch = checkout.git("branch", "--show-current").strip()

    def save(cases: list[Case]) -> None:
        if args.state:
            args.state.write_text(json.dumps([asdict(it) for it in cases], indent=1))

    try:
        if args.state and args.state.exists():
            cases = [Case(**it) for it in json.loads(args.state.read_text())]
        else:
            cases = choose(checkout, tip, args)
            save(cases)
        for case in [it for it in cases if args.agent and it.challenge is None]:
            challenge(checkout, case, args.agent)
            save(cases)
    finally:
        checkout.git("checkout", "-q", "--force", branch or tip)
    report(cases)


if __name__ == "__main__":
    main()
