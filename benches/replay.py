#!/usr/bin/env python3
"""Replays commits that maintainers merged through `alfred review`, and counts the rejections.

Each commit on a repository's first-parent line is reviewed against its parent, with the settings
that `alfred init` writes. The repositories are only read. With ALFRED set to a binary, that one is
measured and nothing is built.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MUST_PERCENT = 3.0


@dataclass
class Tally:
    name: str
    commits: int = 0
    rejected: int = 0
    unreadable: int = 0

    def percent(self) -> float:
        return 100 * self.rejected / self.commits

    def row(self) -> str:
        share = f"{self.percent():.1f}%"
        return f"| {self.name} | {self.commits} | {self.rejected} | {share} | {self.unreadable} |"


def output(command: list[str], cwd: Path, exits: tuple[int, ...] = (0,)) -> str:
    done = subprocess.run(command, cwd=cwd, capture_output=True, check=False)
    if done.returncode not in exits:
        sys.exit(f"{' '.join(command)}: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode(errors="replace")


def replay(alfred: str, source: Path, count: int, skip: int) -> Tally:
    tally = Tally(str(source))
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch)
        output(["git", "clone", "-q", "--shared", str(source.resolve()), "."], clone)
        output([alfred, "init", "--yes"], clone)
        (clone / ".git/info").mkdir(exist_ok=True)
        (clone / ".git/info/exclude").write_text("/alfred.toml\n")
        log = ["git", "log", "--first-parent", "--min-parents=1", "--format=%h %s"]
        for line in output([*log, f"-{count}", f"--skip={skip}"], clone).splitlines():
            commit = line.split()[0]
            checkout = ["git", "checkout", "-q", "--force", "--detach", commit]
            if subprocess.run(checkout, cwd=clone, capture_output=True, check=False).returncode:
                tally.unreadable += 1
                print(f"{source}: {line}\n    git cannot check it out", file=sys.stderr)
                continue
            review = [alfred, "review", "--json", "--base", f"{commit}^"]
            report = json.loads(output(review, clone, exits=(0, 1, 2)))
            if "error" in report:
                tally.unreadable += 1
                print(f"{source}: {line}\n    {report['error']['message']}", file=sys.stderr)
                continue
            tally.commits += 1
            if report["decision"] != "rejected":
                continue
            tally.rejected += 1
            print(f"{source}: {line}", file=sys.stderr)
            for found in report["feedback"]:
                if found["severity"] in ("critical", "high"):
                    place = f"{found['file']}:{found['line']}"
                    print(f"    {found['rule']} {place}: {found['issue']}", file=sys.stderr)
    if tally.commits == 0:
        sys.exit(f"{source} has no commit with a parent to replay")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repositories", nargs="+", type=Path, metavar="REPOSITORY")
    parser.add_argument("--commits", type=int, default=60, help="how many of each, newest first")
    parser.add_argument("--skip", type=int, default=0, help="leave out so many of the newest")
    args = parser.parse_args()
    alfred = os.environ.get("ALFRED")
    if alfred is None:
        subprocess.run(["cargo", "build", "-q", "--release", "--locked"], cwd=ROOT, check=True)
        alfred = str(ROOT / "target/release/alfred")

    tallies = [replay(alfred, path, args.commits, args.skip) for path in args.repositories]
    total = Tally("all")
    for tally in tallies:
        total.commits += tally.commits
        total.rejected += tally.rejected
        total.unreadable += tally.unreadable
    print("| Repository | Reviewed | Rejected | Share | Not readable |\n|---|---|---|---|---|")
    for tally in [*tallies, total]:
        print(tally.row())
    if total.percent() > MUST_PERCENT:
        sys.exit(f"more than {MUST_PERCENT:g}% were rejected")


if __name__ == "__main__":
    main()
