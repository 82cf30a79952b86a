#!/usr/bin/env python3
"""Runs an adc that was built with sanitizers, which must report nothing. Its output is not built."""
import os
import shlex
import sys

import tools
from benchmarks import KERNELS, ROUTINES, Benchmark

COMMANDS = [["grad", "--verify"], ["jvp", "--width", "4"], ["hvp"]]
SAMPLE = sorted((tools.ROOT / "tests" / "cases").glob("*.c"))[::4] + KERNELS + ROUTINES
# A sanitizer's usual exit status is that of a refusal.
ENVIRONMENT = {**os.environ, "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}


def check(adc, source, scratch):
    flags = [word for key, text in tools.directives(source) if key == "flags"
             for word in shlex.split(text)]
    entry = Benchmark(source).entry if source in KERNELS + ROUTINES else "f"
    for command, *words in COMMANDS:
        result = tools.run(adc, command, source, "-f", entry, "-o", scratch / "out.c", *words,
                           *flags, env=ENVIRONMENT)
        if result.returncode not in (0, 1):
            raise tools.Failure(tools.describe(result))


def main():
    options = tools.test_parser(__doc__).parse_args()
    return tools.check_each(options.tests or SAMPLE,
                            lambda source, scratch: check(options.adc, source, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
