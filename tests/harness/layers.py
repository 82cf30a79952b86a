#!/usr/bin/env python3
"""Checks the structure of src/: which folders include which, and that no two types share a name."""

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
    "python": [],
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


def forbidden_includes(path: pathlib.Path) -> list[str]:
    name = path.relative_to(SOURCE).as_posix()
    includes = re.findall(r'(?m)^#include ["<]([\w-]+)/', path.read_text())
    return [f"{path}: error: this folder may not use {folder}/"
            for folder in includes if not is_allowed(name, folder)]


def repeated_types(paths: list[pathlib.Path]) -> list[str]:
    """The C that adc carries is built apart from adc, so its names do not count."""
    homes: dict[str, pathlib.Path] = {}
    faults = []
    for path in paths:
        if path.relative_to(SOURCE).parts[0] == "runtime":
            continue
        for name in re.findall(r"(?m)^(?:typedef .*[ *]|\} )([A-Z]\w+);", path.read_text()):
            if homes.setdefault(name, path).with_suffix("") != path.with_suffix(""):
                faults.append(f"{path}: error: {homes[name]} has a type named {name} too")
    return faults


def main() -> int:
    paths = sorted(SOURCE.rglob("*.[ch]"))
    faults = [fault for path in paths for fault in forbidden_includes(path)] + repeated_types(paths)
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
