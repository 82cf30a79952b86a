#!/usr/bin/env python3
"""Fails if a file of src/ includes a header from a folder that its own may not use."""

from __future__ import annotations

import pathlib
import re
import sys

SOURCE = pathlib.Path(__file__).resolve().parents[2] / "src"

# Each folder may use those listed for it, and whatever they may use.
USES = {
    "support": [],
    "ir": ["support"],
    "runtime": ["ir"],
    "frontend": ["ir", "runtime"],
    "analysis": ["ir"],
    "opt": ["analysis"],
    "emit": ["analysis", "runtime"],
    "transform": ["opt"],
    "schedule": ["transform", "emit"],
    "gpu": ["transform", "emit"],
    "driver": ["frontend", "schedule", "gpu"],
    "check": ["driver"],
    "enzyme": ["driver"],
    "cli": ["support"],
}

# The files that hand work to a folder above their own.
UPWARD = {
    "cli/commands.c": ["driver"],  # Only for the rows of commands.def.
    "driver/commands.c": ["check", "enzyme"],
}

# A library's headers are seen in one folder only.
LIBRARIES = {"clang-c": "frontend/clang", "isl": "analysis/loops"}


def usable_by(folder: str) -> set[str]:
    return {folder}.union(*map(usable_by, USES[folder]))


def is_allowed(name: str, folder: str) -> bool:
    if folder in LIBRARIES:
        return name.startswith(LIBRARIES[folder] + "/")
    return folder not in USES or folder in usable_by(name.split("/")[0]) | {*UPWARD.get(name, [])}


def main() -> int:
    faults = 0
    for path in sorted(SOURCE.rglob("*.[ch]")):
        name = path.relative_to(SOURCE).as_posix()
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = re.match(r'#include ["<]([\w-]+)/', line)
            if include and not is_allowed(name, include[1]):
                print(f"{path}:{number}: error: this folder may not use {include[1]}/")
                faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
