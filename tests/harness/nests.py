#!/usr/bin/env python3
"""Checks what adc concludes from the footprints of random loop nests.

Each nest writes and reads one array through subscripts of the shapes that real code has. Its vjp,
fused and run in lanes and on threads wherever adc dares, must agree with that of -O0, which takes
nothing for granted. The sizes include those at which rows overlap, coincide or run backward.
"""
from __future__ import annotations

import argparse
import pathlib
import random
import sys

import tools

NESTS_IN_FILE = 10

ROWS = ["i * m", "i * ld", "i * (m + 1)", "(n - 1 - i) * m", "(i + 1) * m", "i * 8", "2 * i * m",
        "i / 2 * m", "i", "i * m * ld", "i * i"]
COLUMNS = ["j", "(m - 1 - j)", "j + 1", "2 * j", "j * n", "j * ld", "j / 2", "j % 3", "j + m",
           "j + i", "(j < ld ? j : ld)"]
OUTER_LOOPS = ["i = 0; i < n; i++", "i = 1; i < n; i++", "i = 0; i < n; i += 2", "i = 0; i < 12; i++"]
INNER_LOOPS = ["j = 0; j < m; j++", "j = 0; j <= m; j++", "j = 1; j < m; j++", "j = 0; j < 8; j++",
               "j = 0; j < i; j++", "j = i; j < m; j++", "j = 0; j < (m < ld ? m : ld); j++",
               "j = 0; j < 1; j++"]
GUARDS = ["j < ld", "j + 1 < m", "i == 2", "(unsigned)(j - 2) < (unsigned)m", "i != j", "j >= i",
          "(unsigned)j - 3u >= (unsigned)m", "x[j] > 0.5"]


def statement(rng: random.Random, usual: tuple[str, str]) -> str:
    def cell() -> str:
        row = usual[0] if rng.random() < 0.85 else rng.choice(ROWS)
        column = usual[1] if rng.random() < 0.7 else rng.choice(COLUMNS)
        return f"y[{row} + {column}]"

    guard = f"if ({rng.choice(GUARDS)}) " if rng.random() < 0.25 else ""
    source = rng.choice(["x[i * 40 + j]", "x[j]", cell().replace("y", "x", 1)])
    earlier = f" + 0.5 * {cell()}" if rng.random() < 0.4 else ""
    return f"{guard}{cell()} = {source} / (1 + {source} * {source}){earlier};"


def nest(seed: int) -> str:
    rng = random.Random(seed)
    usual = rng.choice(ROWS[:3] * 3 + ROWS), rng.choice(COLUMNS[:2] * 4 + COLUMNS)
    body = " ".join(statement(rng, usual) for _ in range(rng.randint(1, 2)))
    kind = rng.choice(["int", "int", "long"])
    restrict = rng.choice(["restrict ", ""])
    return (f"void nest{seed}({kind} n, {kind} m, {kind} ld, const double *{restrict}x, "
            f"double *{restrict}y) {{\n"
            f"    for ({kind} {rng.choice(OUTER_LOOPS)})\n"
            f"        for ({kind} {rng.choice(INNER_LOOPS[:1] * 5 + INNER_LOOPS)}) {{ {body} }}\n}}\n")


def check(adc: pathlib.Path, seeds: range, scratch: pathlib.Path) -> None:
    (scratch / "nests.c").write_text("".join(map(nest, seeds)))
    (scratch / "nests.def").write_text("".join(f"NEST(nest{seed})\n" for seed in seeds))
    for level, options in ("plain", ["-O0"]), ("tuned", ["--parallel"]):
        tools.must_run(adc, "vjp", "nests.c", "--verify", *options, "-o", f"{level}.c", cwd=scratch)
    renames = [f"-Dnest{seed}_vjp=nest{seed}_plain" for seed in seeds]
    tools.must_run(tools.GCC, "-c", "plain.c", *renames, cwd=scratch)
    tools.must_run(tools.GCC, "-fopenmp", "-DADC_ALWAYS_VECTORS", "-w", "-I.",
                   tools.HARNESS / "nests_driver.c", "plain.o", "-lm", "-o", "nests", cwd=scratch)
    tools.must_run("env", "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", scratch / "nests")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--adc", type=tools.absolute_path, default=tools.ADC)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--keep", type=tools.absolute_path, metavar="DIR")
    options = parser.parse_args()
    starts = range(options.first, options.first + options.count, NESTS_IN_FILE)

    def check_file(name: pathlib.Path, scratch: pathlib.Path) -> None:
        check(options.adc, range(int(name.stem), int(name.stem) + NESTS_IN_FILE), scratch)

    return tools.check_each([pathlib.Path(str(start)) for start in starts], check_file, options.keep)


if __name__ == "__main__":
    sys.exit(main())
