#!/usr/bin/env python3
"""Compares the sparse matrices of cases, and of random programs, with the dense ones.

Each pattern is made at one point and used at the others. There the values must be whole, or else be
refused, and then a new pattern must give them. With no files, it takes random programs.
"""
import math
import pathlib
import sys
import tempfile

import cases
import generator
import tools

SIZE = 40  # Of a random program's array.


def build(case, command, options, scratch):
    """Gives None if adc has no dense matrix for the case."""
    size = f"x[{len(case.points[0].coordinates)}]"
    words = [command, case.path, "-f", "f", "--wrt", "x", "--size", size, "--width", "1", *case.flags]
    words += ["--direction", "forward"] * (command == "jacobian")

    def generate(run, name, *more):
        return run(options.adc, *words, *more, "--name", name, "-o", scratch / f"{name}.c", "--header",
                   scratch / f"{name}.h", cwd=case.path.parent)

    if generate(tools.run, "dense").returncode != 0:
        return None
    generate(tools.must_run, "sparse", "--sparse", "csr", "--verify")
    macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
    flags = [*(tools.CHECKED if options.checked else []), *tools.QUICKLY, f"-I{case.path.parent}",
             f"-I{scratch}", f"-I{tools.ROOT / 'include'}", *macros]
    tools.must_run(tools.GCC, *flags, "-w", "-c", case.path, "-o", "original.o", cwd=scratch)
    tools.must_run(tools.GCC, *flags, *tools.WARNINGS, *["-DHESSIAN"] * (command == "hessian"), "-include",
                   tools.ROOT / "tests" / "sparse" / "patterns" / "failure.h", tools.HARNESS / "pattern_driver.c",
                   "dense.c", "sparse.c", "original.o", "-lm", "-o", "program", cwd=scratch)
    return scratch / "program"


def matrix(program, kind, origin, point):
    report = program.with_suffix(".report")
    tools.must_run(program, kind, report, *origin.coordinates, *point.coordinates)
    lines = report.read_text().split()
    return [float.fromhex(line) for line in lines if line != "refused"], "refused" in lines


def check(path, options, scratch):
    case = cases.Case(path)
    if case.refused_line or not case.points or "--embed" in case.flags:
        return
    program = build(case, options.command, options, scratch)
    for point in case.points if program else []:
        want, _ = matrix(program, "dense", point, point)
        got, is_refused = matrix(program, "sparse", case.points[0], point)
        if is_refused and options.list_refusals:
            print(f"{path.name}: refused at {' '.join(point.coordinates[:4])}")
        if all(map(math.isfinite, want)) and not cases.is_close(got, want, case.tolerance):
            raise tools.Failure(f"wrong values at {' '.join(point.coordinates)}\ngot  {got}\nwant {want}")


def write_random_case(seed, folder):
    points = [[0] * SIZE, *([math.sin(phase + 2.399963 * i) for i in range(SIZE)] for phase in range(1, 4))]
    path = folder / f"random_{seed}.c"
    path.write_text("".join(f"// at: {' '.join(map(str, point))}\n" for point in points) + generator.PRELUDE
                    + generator.program(seed)
                    + f"double f(const double *x) {{\n    double copy[{SIZE}];\n"
                    f"    for (int i = 0; i < {SIZE}; i++) copy[i] = x[i];\n"
                    f"    return f{seed}({3 + seed % 9}, copy);\n}}\n")
    return path


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--command", choices=["jacobian", "hessian"], default="hessian")
    parser.add_argument("--first", type=int, default=0, help="the first random program")
    parser.add_argument("--count", type=int, default=10, help="of random programs")
    parser.add_argument("--checked", action="store_true", help="use sanitizers")
    parser.add_argument("--list-refusals", action="store_true")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        seeds = range(options.first, options.first + options.count)
        tests = options.tests or [write_random_case(seed, pathlib.Path(folder)) for seed in seeds]
        return tools.check_each(tests, lambda path, scratch: check(path, options, scratch), options.keep)


if __name__ == "__main__":
    sys.exit(main())
