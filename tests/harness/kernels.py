#!/usr/bin/env python3
"""Checks the gradients of examples/kernels and examples/routines at their small sizes, and holds
their tapes to the baseline. benchmarks.py describes those files.

The gradient from -O0 must match finite differences, and that from -O2 must match it. Both must
give the function's outputs, bit for bit.
"""
import sys

import tools
from benchmarks import DRIVERS, KERNELS, ROUTINES, Benchmark
from tools import Failure

BASELINE = DRIVERS / "tape_bytes.txt"


def read_baseline():
    """Gives the comment lines, and for each benchmark its bytes and its marks."""
    lines = BASELINE.read_text().splitlines()
    comments = [line for line in lines if line.startswith("#")]
    rows = (line.split() for line in lines if line.strip() and line not in comments)
    return comments, {name: (int(size), marks) for name, size, *marks in rows}


def write_baseline(comments, rows):
    lines = [" ".join([f"{name:28}{size:8}", *marks])
             for name, (size, marks) in sorted(rows.items())]
    BASELINE.write_text("\n".join(comments + lines) + "\n")


def build_check(adc, benchmark, scratch):
    tuned = benchmark.differentiate(adc, "grad", scratch, "--verify")
    plain = benchmark.differentiate(adc, "plain_grad", scratch, "--verify", "-O0")
    driver = tools.cached_object(adc, tools.GCC, DRIVERS / "check.c", *benchmark.macros())
    tools.must_run(tools.CLANG, *tools.WARNINGS, "-fsyntax-only", tuned, plain)
    tools.must_run(tools.GCC, *tools.CHECKED, *tools.WARNINGS, "-include", DRIVERS / "counting.h",
                   driver, *benchmark.sources(scratch), tuned, plain, "-lm", "-o", scratch / "check")
    return scratch / "check"


def check(path, options, rows, scratch):
    benchmark, name = Benchmark(path), f"{path.parent.name}/{path.stem}"
    program = build_check(options.adc, benchmark, scratch)

    def tape_bytes(integers):
        return int(tools.must_run(program, *benchmark.arguments(integers)).stdout)

    small = benchmark.integers(is_small=True)
    size = tape_bytes(small)
    limit, marks = rows.get(name, (None, []))
    if options.update:
        rows[name] = (size, marks)
    elif limit is None or size > limit:
        raise Failure(f"the tape takes {size} bytes, but {BASELINE.name} allows {limit}")
    if "constant" in marks:
        n = benchmark.integers()["n"]
        if (larger := tape_bytes(small | {"n": n})) > size:
            raise Failure(f"the tape grows with n: {size} bytes, and {larger} at n={n}")


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--update", action="store_true", help=f"rewrite {BASELINE.name}")
    options = parser.parse_intermixed_args()
    comments, rows = read_baseline()
    status = tools.check_each(options.tests or KERNELS + ROUTINES,
                              lambda path, scratch: check(path, options, rows, scratch),
                              options.keep)
    if options.update:
        write_baseline(comments, rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
