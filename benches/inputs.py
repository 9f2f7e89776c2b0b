"""The repositories that the benchmarks run in."""

import functools
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(os.environ.get("ALFRED_TEST_TOOLS", ROOT / "target/tools"))

NEW_LOGIC = """
def added_{0}(rows, limit):
    kept = []
    for row in rows:
        if row.size > limit and row.name not in kept:
            kept.append(row.name)
        else:
            print(row.name, row.size{1})
    return sorted(kept)
"""


def plan_text(steps: int) -> str:
    step = "{0}. `S{0}.txt` — step {0}\n   - after: none\n   - verify: `test -f S{0}.txt`\n"
    listed = "".join(step.format(number) for number in range(1, steps + 1))
    head = "---\ntitle: Work\nstatus: in-progress\n---\n## Requirements\nIt works.\n"
    return f"{head}## Steps\n{listed}## Done when\n- `test -d .`\n"


@functools.cache
def locate(program: str, path: str) -> str:
    return shutil.which(program, path=path) or program


class Repo:
    path = ""

    def __init__(self, root: Path) -> None:
        self.root = root
        root.mkdir()
        self.run("git init -q -b main")
        for setting in ("user.name bench", "user.email bench@example.invalid", "gc.auto 0"):
            self.run(f"git config {setting}")

    @classmethod
    def with_files(cls, root: Path, count: int) -> "Repo":
        """So many small Python files, and a plan whose checklist has passed."""
        repo = cls(root)
        for number in range(count):
            repo.write(f"src/d{number // 100}/m{number}.py", f"def f{number}(a):\n    return a\n")
        repo.write("docs/plans/p/plan.md", plan_text(0))
        # git reads a file again for as long as it is no older than the index.
        time.sleep(1.1)
        repo.commit()
        repo.run("alfred checklist init")
        repo.run("alfred checklist verify")
        return repo

    def write(self, path: str, text: str) -> None:
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(text)

    def change(self, count: int) -> None:
        """Adds a function to each file that is long enough to be looked for in the whole tree."""
        for number in range(count):
            with (self.root / f"src/d0/m{number}.py").open("a") as file:
                file.write(NEW_LOGIC.format(number, ", 1" * number))

    def commit(self) -> None:
        self.run("git add -A")
        self.run("git commit -q --allow-empty -m inputs")

    def run(self, command: str, stdin: str = "", ok: tuple[int, ...] = (0,)) -> str:
        name, *arguments = command.split()
        env = {"PATH": self.path, "HOME": str(self.root.parent), "LANG": "C.UTF-8"}
        argv = [locate(name, self.path), *arguments]
        done = subprocess.run(
            argv, cwd=self.root, env=env, input=stdin, capture_output=True, text=True, check=False
        )
        if done.returncode not in ok:
            raise RuntimeError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
        return done.stdout

    def action(self, command: str) -> Callable[[], str]:
        return lambda: self.run(command)
