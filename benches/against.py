#!/usr/bin/env python3
"""Times a warm `alfred prove` against that of another build, on the last commit of a repository.

The two take turns, each with worktrees of its own, and must agree on what they find. The repository's
tests must be ready to run. It is only read.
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

LIMIT = 1.10


def prove(binary: Path, cache: Path, args: argparse.Namespace) -> tuple[float, object]:
    # Only the worktrees move. The tools' caches stay where the user has them.
    usual = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"))
    tools = {"UV_CACHE_DIR": str(usual / "uv"), "GOCACHE": str(usual / "go-build")}
    env = {**tools, **os.environ, "XDG_CACHE_HOME": str(cache)}
    command = [str(binary.resolve()), "prove", "--json", "--base", "HEAD^", "--verify", args.test]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=args.repository, env=env, capture_output=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        sys.exit(f"{binary} exited {done.returncode}:\n{done.stdout.decode(errors='replace')}")
    proof = json.loads(done.stdout)["proof"]
    states = [function["state"] for function in proof["functions"]]
    return seconds, (proof["verdict"], sorted(proof["tests"]["now_passing"]), states)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("binary", type=Path)
    parser.add_argument("other", type=Path, help="the build to compare with")
    parser.add_argument("--test", required=True, metavar="CMD")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    times: list[list[float]] = [[], []]
    with tempfile.TemporaryDirectory() as scratch:
        for _ in range(1 + args.rounds):
            found = []
            for side, binary in enumerate((args.binary, args.other)):
                seconds, result = prove(binary, Path(scratch, str(side)), args)
                times[side].append(seconds)
                found.append(result)
            if found[0] != found[1]:
                sys.exit(f"they disagree:\n{found[0]}\n{found[1]}")
    # The first round makes the worktrees.
    own, other = (statistics.median(seconds[1:]) for seconds in times)
    print(f"{own:.2f} s against {other:.2f} s: ratio {own / other:.2f}")
    if own / other > LIMIT:
        sys.exit(f"that is over {LIMIT}")


if __name__ == "__main__":
    main()
