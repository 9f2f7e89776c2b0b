"""Keeps alfred's hooks within reach of the commands of a tox environment that sets `PYTHONPATH`."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

HERE = os.path.dirname(__file__)


def install(_: ModuleType) -> None:
    sys.addaudithook(add_hooks_to_path)


def add_hooks_to_path(event: str, arguments: tuple[Any, ...]) -> None:
    environment = arguments[-1] if event == "subprocess.Popen" else None
    path = environment.get("PYTHONPATH") if environment else None
    if environment and path and HERE not in path.split(os.pathsep):
        environment["PYTHONPATH"] = HERE + os.pathsep + path
