#!/usr/bin/env python3
"""Differentiates each case, runs the result under sanitizers, and compares it with the original.

A case defines `double f([const] double *x)` and has comment lines such as these:

  // at: 3 2           a point, at which the oracle is finite differences of the original
  // expect: 12 9      the gradient at the point above, where differences cannot tell
  // tolerance: 1e-4   relative; the default is 1e-6
  // flags: --embed    more options for adc
  // warning: WORDS    adc warns in these words; without such a line it must say nothing
  // refuse: 11        adc exits 1 with an error on this line, and writes nothing
  // message: WORDS    the refusal or one of its notes has these words

The value, the memory and whatever is printed must be the original's, bit for bit.
"""
import dataclasses
import math
import re
import shlex
import sys

import tools
from tools import Failure


@dataclasses.dataclass
class Point:
    coordinates: list
    expected: list = None


class Case:
    def __init__(self, path):
        self.path = path
        self.points, self.flags, self.words = [], [], []
        self.tolerance = 1e-6
        self.refused_line = None
        self.warns = False
        self.is_const = bool(re.search(r"\bf\(const\b", path.read_text(errors="replace")))
        for key, text in tools.directives(path):
            self.read_directive(key, text)

    def read_directive(self, key, text):
        if key == "at":
            self.points.append(Point(text.split()))
        elif key == "expect":
            self.points[-1].expected = [float(word) for word in text.split()]
        elif key == "tolerance":
            self.tolerance = float(text)
        elif key == "flags":
            self.flags += shlex.split(text)
        elif key == "refuse":
            self.refused_line = int(text)
        elif key in ("message", "warning"):
            self.words.append(text)
            self.warns |= key == "warning"


def check_messages(case, result):
    messages = "\n".join(re.findall(r"(?:error|warning|note): .*", result.stderr))
    for words in case.words:
        if words not in messages:
            raise Failure(f"no message says '{words}'\n{result.stderr}")
    if "internal error" in messages:
        raise Failure(tools.describe(result))
    if not case.refused_line and case.warns != ("warning: " in messages):
        raise Failure(f"{'no' if case.warns else 'an unexpected'} warning\n{result.stderr}")


def check_refusal(case, result, output):
    if result.returncode != 1 or output.exists():
        raise Failure(f"not refused: {tools.describe(result)}")
    if not re.search(rf"{re.escape(case.path.name)}:{case.refused_line}:\d+: error", result.stderr):
        raise Failure(f"refused, but not on line {case.refused_line}\n{result.stderr}")


def evaluate(program, role, point):
    """The rows of numbers that the driver reports, by name, and what f printed."""
    report = program.with_suffix(".report")
    result = tools.must_run(program, role, report, *point.coordinates)
    rows = {}
    for name, *words in map(str.split, report.read_text().splitlines()):
        rows.setdefault(name, []).append([float.fromhex(word) for word in words])
    return rows, (result.stdout, result.stderr)


def is_close(got, want, tolerance):
    """A small component need only be right in proportion to the largest."""
    largest = max((abs(w) for w in want if math.isfinite(w)), default=0)
    return len(got) == len(want) and all(
        g == w or (math.isfinite(w) and abs(g - w) <= tolerance * (abs(w) + largest / 100) + 1e-12)
        for g, w in zip(got, want))


def check_point(case, program, point, command):
    needs_differences = command == "grad" and not point.expected
    want, wanted_text = evaluate(program, "differences" if needs_differences else "original", point)
    got, text = evaluate(program, "accumulate" if case.is_const else "generated", point)
    where = f"{program.name} at {' '.join(point.coordinates)}"
    for name in ("value", "memory"):
        if repr(got[name]) != repr(want[name]):  # Tells the zeros apart, but not the NaNs.
            raise Failure(f"wrong {name} from {where}\ngot  {got[name]}\nwant {want[name]}")
    if text != wanted_text:
        raise Failure(f"wrong text printed by {where}\ngot  {text}\nwant {wanted_text}")
    if command == "lower":
        return
    oracles = want["difference"] if needs_differences else [point.expected]
    for gradient in got["gradient"]:
        if not any(is_close(gradient, oracle, case.tolerance) for oracle in oracles):
            raise Failure(f"wrong gradient from {where}\ngot  {gradient}\nwant {oracles[0]}")


def build(case, options, compiler, output):
    """Compiles the output and, if the case has points, links it with the driver."""
    generated, program = output.with_suffix(".o"), output.with_suffix("")
    tools.must_run(compiler, *tools.CHECKED, *tools.WARNINGS, f"-I{case.path.parent}", "-c", output,
                   "-o", generated)
    if case.points:
        defines = ["-DLOWER"] if options.lower else []
        driver = tools.cached_object(options.adc, compiler, tools.HARNESS / "case_driver.c",
                                     *defines)
        original = [] if "--embed" in case.flags else [case.path]
        macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
        tools.must_run(compiler, *tools.CHECKED, *macros, f"-I{tools.ROOT / 'include'}", "-w",
                       "-Wno-implicit-int", driver, generated, *original, "-lm", "-o", program)
    return program


def check_level(case, options, level, scratch):
    command = "lower" if options.lower else "grad"
    output = scratch / f"{command}{level}.c"
    entry = ["-f", "f"] if case.points or case.refused_line else []
    result = tools.run(options.adc, command, case.path, *entry, "--verify", level, "-o", output,
                       *case.flags, cwd=case.path.parent)
    if case.refused_line:
        check_refusal(case, result, output)
    elif result.returncode != 0:
        raise Failure(tools.describe(result))
    check_messages(case, result)
    if not case.refused_line:
        program = build(case, options, options.cc or tools.LEVELS[level], output)
        for point in case.points:
            check_point(case, program, point, command)


def check(path, options, scratch):
    case = Case(path)
    if options.lower:
        if case.refused_line:
            return
        case.flags = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I", "-std="))]
        case.words, case.warns = [], False
    elif not case.points and not case.refused_line:
        raise Failure("the case has neither a point nor a refusal")
    for level in [f"-O{options.level}"] if options.level else tools.LEVELS:
        check_level(case, options, level, scratch)


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--lower", action="store_true",
                        help="check `adc lower` instead; a file without points is only compiled")
    parser.add_argument("-O", dest="level", choices="02", help="default: both")
    parser.add_argument("--cc", help="default: GCC for -O2 and Clang for -O0")
    options = parser.parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "cases").glob("*.c"))
    return tools.check_each(tests, lambda path, scratch: check(path, options, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
