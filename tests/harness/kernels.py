#!/usr/bin/env python3
"""Checks the gradients of examples/kernels, and holds their tapes to the baseline.

The gradient from -O0 must match finite differences, and that from -O2 must match it. Both must
give the function's value, bit for bit.
"""
import re
import sys

import tools
from tools import Failure

KERNELS = sorted((tools.ROOT / "examples" / "kernels").glob("*.c"))
DRIVERS = tools.ROOT / "tests" / "kernels"
BASELINE = DRIVERS / "tape_bytes.txt"


def sizes_of(kernel):
    return re.findall(r"=(\d+)", dict(tools.directives(kernel))["size"])


def differentiate(adc, kernel, output, *flags, command="grad"):
    tools.must_run(adc, command, kernel, "-f", "objective", "--wrt", "x", *flags, "-o", output)
    return output


def read_baseline():
    """Gives the comment lines, and for each kernel its bytes and its marks."""
    lines = BASELINE.read_text().splitlines()
    comments = [line for line in lines if line.startswith("#")]
    rows = (line.split() for line in lines if line.strip() and line not in comments)
    return comments, {name: (int(size), marks) for name, size, *marks in rows}


def write_baseline(comments, rows):
    lines = [" ".join([f"{name:16}{size:12}", *marks])
             for name, (size, marks) in sorted(rows.items())]
    BASELINE.write_text("\n".join(comments + lines) + "\n")


def tape_bytes(adc, kernel, scratch):
    """Checks the gradients, and gives the peak at n and at half of it."""
    tuned = differentiate(adc, kernel, scratch / "tuned.c", "--verify")
    plain = differentiate(adc, kernel, scratch / "plain.c", "--verify", "-O0",
                          "--name", "objective_plain_grad")
    driver = tools.cached_object(adc, tools.GCC, DRIVERS / "check.c")
    tools.must_run(tools.CLANG, *tools.WARNINGS, "-fsyntax-only", tuned, plain)
    tools.must_run(tools.GCC, *tools.CHECKED, *tools.WARNINGS, "-include", DRIVERS / "counting.h",
                   driver, kernel, tuned, plain, "-lm", "-o", scratch / "check")
    return map(int, tools.must_run(scratch / "check", *sizes_of(kernel)).stdout.split())


def check(kernel, options, rows, scratch):
    size, size_at_half = tape_bytes(options.adc, kernel, scratch)
    limit, marks = rows.get(kernel.stem, (None, []))
    if options.update:
        rows[kernel.stem] = (size, marks)
    elif limit is None or size > limit:
        raise Failure(f"the tape takes {size} bytes, but {BASELINE.name} allows {limit}")
    if "constant" in marks and size > size_at_half:
        raise Failure(f"the tape grows with n: {size} bytes, and {size_at_half} at half of it")


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--update", action="store_true", help=f"rewrite {BASELINE.name}")
    options = parser.parse_intermixed_args()
    comments, rows = read_baseline()
    status = tools.check_each(options.tests or KERNELS,
                              lambda kernel, scratch: check(kernel, options, rows, scratch),
                              options.keep)
    if options.update:
        write_baseline(comments, rows)
    return status


if __name__ == "__main__":
    sys.exit(main())
