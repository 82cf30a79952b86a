#!/usr/bin/env python3
"""Batches each case of cases.py, and compares the result with a loop over the same items.

The items are the case's points and others near them. Values, memory and whatever is printed must be
the loop's, bit for bit. Each case gets its share of FORMS. A batched gradient is compared with
the same gradient run on one item at a time.
"""
import math
import sys

import cases
import tools
from tools import Failure

NUDGES = ["0.07", "0"]  # A case need not be defined away from its points.


def evaluate(program, role, nudge, points):
    report = program.with_suffix(".report")
    result = tools.must_run(program, role, report, nudge, len(points[0]), *sum(points, []))
    rows = {}
    for name, *words in map(str.split, report.read_text().splitlines()):
        rows.setdefault(name, []).append([float.fromhex(word) for word in words])
    return rows, (result.stdout, result.stderr)


def loop_results(program, points):
    for nudge in NUDGES[:-1]:
        try:
            return nudge, evaluate(program, "loop", nudge, points)
        except Failure:
            continue
    return NUDGES[-1], evaluate(program, "loop", NUDGES[-1], points)


def compare(case, program):
    points = [point.coordinates for point in case.points
              if len(point.coordinates) == len(case.points[0].coordinates)]
    nudge, (want, wanted_text) = loop_results(program, points)
    got, text = evaluate(program, "batch", nudge, points)
    for name in ("value", "memory"):
        if repr(got[name]) != repr(want[name]):
            raise Failure(f"wrong {name} from {program.name}\ngot  {got[name]}\nwant {want[name]}")
    if text != wanted_text:
        raise Failure(f"wrong text from {program.name}\ngot  {text}\nwant {wanted_text}")
    for gradient, wanted in zip(got["gradient"], want["gradient"]):
        if all(map(math.isfinite, wanted)) and not cases.is_close(gradient, wanted, case.tolerance):
            raise Failure(f"wrong gradient from {program.name}\ngot  {gradient}\nwant {wanted}")


def check_form(case, options, flags, compiler, scratch):
    output = scratch / f"batch{''.join(flags)}.c"
    tools.must_run(options.adc, "batch", case.path, "-f", "f", "--verify", "-o", output, *flags,
                   *case.flags, cwd=case.path.parent)
    generated, program = output.with_suffix(".o"), output.with_suffix("")
    tools.must_run(compiler, *tools.CHECKED, *tools.QUICKLY, *tools.WARNINGS,
                   f"-I{case.path.parent}", "-c", output, "-o", generated)
    driver = tools.cached_object(options.adc, compiler, tools.HARNESS / "batch_driver.c",
                                 *(["-DGRADIENT"] if "--grad" in flags else []))
    original = [] if "--embed" in case.flags else [case.path]
    macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
    tools.must_run(compiler, *tools.CHECKED, *tools.QUICKLY, *tools.LINK_QUICKLY, *macros,
                   f"-I{tools.ROOT / 'include'}", "-w", "-Wno-implicit-int", driver, generated,
                   *original, "-lm", "-o", program)
    compare(case, program)


FORMS = {
    "function": (["-O2", "--width=8"], tools.GCC),
    "portable": (["-O0", "--portable", "--width=2"], tools.GCC),
    "gradient": (["-O2", "--grad", "--width=4"], tools.CLANG),
}


def check(path, options, scratch):
    case = cases.Case(path)
    if case.refused_line:
        return
    needs_gradient = any(flag.startswith(("--wrt", "--checkpoint")) for flag in case.flags)
    for name in options.forms or tools.share_of(path, ["gradient"] if needs_gradient else FORMS):
        if name == "gradient" or not needs_gradient:
            check_form(case, options, *FORMS[name], scratch)


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--form", dest="forms", action="append", choices=FORMS, help="repeatable")
    options = parser.parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "cases").glob("*.c"))
    return tools.check_each(tests, lambda path, scratch: check(path, options, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
