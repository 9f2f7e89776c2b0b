#!/usr/bin/env python3
"""Takes plans from `dev` to `merge` in a clone of a real project, and times each merge against the
project's own tests in the clone, where they are warm.

Each plan's agent adds a comment to one source file. The repository is only read. With ALFRED set
to a binary, that one is measured and nothing is built.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PLAN = """---
title: Work
status: in-progress
---
## Requirements
It works.
## Steps
1. `{source}` — add a comment
   - verify: `sh {check}`
## Done when
- `sh {check}`
"""


def timed(script: str, clone: Path) -> float:
    env = {**os.environ, "XDG_CACHE_HOME": str(clone.parent / "cache")}
    start = time.perf_counter()
    done = subprocess.run(
        ["bash", "-ec", script], cwd=clone, env=env, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{script} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


def measure(args: argparse.Namespace, scratch: Path) -> None:
    clone, check, caches = scratch / "clone", scratch / "check.sh", scratch / "caches"
    subprocess.run(["git", "clone", "-q", args.repository.resolve(), clone], check=True)
    # A build was cold if its cache is a directory that has not been seen before.
    check.write_text(f"set -e\n{args.test}\nstat -c '%i %w' {args.cache} >> {caches}\n")
    edit = f"echo '// A comment.' >> {args.source}"
    settings = f"[agent]\ncommand = {json.dumps(edit)}\n"
    if args.setup:
        settings += f"[dev]\nsetup = {json.dumps(args.setup)}\n"
    (clone / "alfred.toml").write_text(settings)
    timed("git config user.name bench; git config user.email bench@example.invalid", clone)
    first = timed(f"{args.setup}\nsh {check}", clone)
    timed("git add -A; git commit -qm settings", clone)

    merges, after_edit, unchanged, cold_builds = [], [], [], []
    for number in range(args.plans):
        plan = clone / f"docs/plans/p{number}/plan.md"
        plan.parent.mkdir(parents=True)
        plan.write_text(PLAN.format(source=args.source, check=check))
        seen = set(caches.read_text().splitlines())
        timed(f"alfred dev p{number} {'--worktree' if args.worktree else ''}", clone)
        merges.append(timed(f"alfred merge p{number} --local", clone))
        cold_builds.append(len(set(caches.read_text().splitlines()) - seen))
        after_edit.append(timed(f"{edit}; git commit -qam edit; {args.test}", clone))
        unchanged.append(timed(args.test, clone))

    merge = statistics.median(merges[1:])
    print(f"cold builds for each plan: {cold_builds}; one takes {first:.1f} s")
    print(f"the first merge: {merges[0]:.2f} s; later ones: {merge:.2f} s")
    for name, times in (("after the same edit", after_edit), ("with nothing to build", unchanged)):
        warm = statistics.median(times[1:])
        verdict = "within" if merge <= 2 * warm + 1 else "OVER"
        print(f"tests {name}: {warm:.2f} s; ratio {merge / warm:.2f}, {verdict} twice that and 1 s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--test", required=True, help="such as 'cargo test'")
    parser.add_argument("--source", required=True, help="a file that takes // comments")
    parser.add_argument("--cache", required=True, help="such as target/debug/deps or node_modules")
    parser.add_argument("--setup", default="", help="such as 'npm ci'")
    parser.add_argument("--plans", type=int, default=4)
    parser.add_argument("--worktree", action="store_true", help="pass that to `dev`")
    args = parser.parse_args()
    alfred = os.environ.get("ALFRED")
    if alfred is None:
        subprocess.run(["cargo", "build", "-q", "--release", "--locked"], cwd=ROOT, check=True)
        alfred = str(ROOT / "target/release/alfred")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "alfred").symlink_to(Path(alfred).resolve())
        os.environ["PATH"] = f"{scratch}:{os.environ['PATH']}"
        measure(args, Path(scratch))


if __name__ == "__main__":
    main()
