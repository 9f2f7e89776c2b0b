"""Real source files in every language that alfred measures."""

import json
import random
import shutil
import subprocess
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from inputs import ROOT, TOOLS

# Their packages hold the TypeScript that they were built from.
TYPESCRIPT = "@tanstack/query-core@5.108.9 immer@11.2.26 mobx@7.1.8 rxjs@7.8.2 zod@4.6.7"
JDK = "openjdk=25.0.2"


def crates() -> list[Path]:
    command = ["cargo", "metadata", "-q", "--locked", "--format-version", "1"]
    packages = json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]
    return [
        Path(package["manifest_path"]).parent / "src" for package in packages if package["source"]
    ]


def typescript() -> Path:
    home = TOOLS / "sources/typescript"
    install = ["npm", "install", "--ignore-scripts", "--silent", "--prefix", str(home)]
    subprocess.run([*install, *TYPESCRIPT.split()], check=True)
    return home


def java() -> Path:
    jdk, home = TOOLS / "sources/jdk", TOOLS / "sources/java"
    if not home.exists():
        create = ["micromamba", "create", "-y", "-q", "--no-deps", "-c", "conda-forge"]
        subprocess.run([*create, "-p", str(jdk), JDK], check=True)
        shutil.unpack_archive(jdk / "lib/jvm/lib/src.zip", jdk / "src")
        (jdk / "src").rename(home)
    return home


def real_sources(each: int) -> Iterator[Path]:
    """Up to so many files of each language, the same on every run.

    Test code is left out, since alfred does not measure it and lizard does.
    """
    trees = {
        "py": [Path(sysconfig.get_path("stdlib"))],
        "rs": crates(),
        "go": [TOOLS / "conda/go/src"],
        "js": [TOOLS / "npm/node_modules"],
        "ts": [typescript()],
        "java": [java()],
        "rb": [Path("/usr/lib/ruby")],
        "php": [Path("/usr/share/php")],
        "c": [crate.parent for crate in crates()],
        "h": [Path("/usr/include/c++")],
    }
    for extension, roots in trees.items():
        files = sorted(file for root in roots for file in root.rglob(f"*.{extension}"))
        files = list(filter(is_sample, files))
        yield from random.Random(1).sample(files, min(each, len(files)))


def is_sample(file: Path) -> bool:
    if "test" in "/".join(file.parts[-4:]) or file.name.endswith(".d.ts") or not file.is_file():
        return False
    text = file.read_bytes()
    return 2000 < len(text) < 100_000 and b"#[test]" not in text and b"cfg(test" not in text
