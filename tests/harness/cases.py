#!/usr/bin/env python3
"""Differentiates each case, runs the result under sanitizers, and compares it with the original.

A case defines `double f([const] double *x)` and has comment lines such as these:

  // at: 3 2           a point, at which the oracle is finite differences of the original
  // expect: 12 9      the gradient at the point above, where differences cannot tell
  // or: nan           a component may also be NaN or infinite, but never finite and wrong
  // tolerance: 1e-4   relative; the default is 1e-6
  // flags: --embed    more options for adc
  // warning: WORDS    adc warns in these words; without such a line it must say nothing
  // refuse: 11        adc exits 1 with an error on this line, and writes nothing
  // message: WORDS    the refusal or one of its notes has these words
  // needs: ieee       -ffast-math would change what the case means
  // unlike: A B       unlike `grad`, these modes stop with a located error
  // absent: A B       these machines of machines.py lack something that the case uses

Each case runs in the modes of MODES, and in its share of WIDE_MODES. The oracle of a second
derivative is finite differences of the gradient, at the points that have no `expect`.
The value, the memory and whatever is printed must be the original's, bit for bit.

With --loose it runs in LOOSE_MODES instead, which let the compiler change the rounding. The value
then need only be close, and -ffast-math leaves out the points that have an `expect`.
"""
import copy
import dataclasses
import math
import pathlib
import platform
import re
import shlex
import sys

import tools
from tools import Failure


@dataclasses.dataclass
class Point:
    coordinates: list
    expected: list = None


@dataclasses.dataclass
class Mode:
    command: str
    level: str
    width: int = 1
    is_split: bool = False
    loose: tuple = ()  # A compiler and its flags, in place of those that keep every bit.
    first: "Mode" = None  # Its output, rather than the case, is what this one differentiates.
    tape_budget: int = 0

    def options(self, case):
        words = ["--width", str(self.width)] * (self.width > 1)
        words += ["--tape-budget", str(self.tape_budget)] * (self.tape_budget > 0)
        if self.command == "hessian":
            words += ["--wrt", "x", "--size", f"x[{len(case.points[0].coordinates)}]"]
        return words + ["--split", "--name", "f_split"] * self.is_split

    def macros(self):
        name = f"SPLIT_{self.command}" if self.is_split else self.command
        name += "_AGAIN" * bool(self.first)
        return [f"-DMODE_{name.upper()}", f"-DWIDTH={1 if self.command == 'hessian' else self.width}"]


# The first gives the oracles. Between them they take each mode at both levels and several widths.
MODES = {
    "grad": Mode("grad", "-O2"),
    "plain-grad": Mode("grad", "-O0"),
    "jvp": Mode("jvp", "-O2"),
    "hvp": Mode("hvp", "-O2"),
}
WIDE_MODES = {
    "wide-jvp": Mode("jvp", "-O0", width=4),
    "split-jvp": Mode("jvp", "-O2", width=3, is_split=True),
    "split-vjp": Mode("vjp", "-O2", width=2, is_split=True),
}
CONTRACTED = ("-O3", "-march=native", "-ffp-contract=fast")
LOOSE_MODES = {
    f"{name}-{family}": Mode("grad", "-O2", loose=(compiler, *flags))
    for name, flags in {"contracted": CONTRACTED, "fast": (*CONTRACTED, "-ffast-math")}.items()
    for family, compiler in {"gcc": tools.GCC, "clang": tools.CLANG}.items()}
OTHER_MODES = {
    "lower": Mode("lower", "-O2"),
    "segmented-grad": Mode("grad", "-O2", tape_budget=1),
    "segmented-hvp": Mode("hvp", "-O2", width=2, tape_budget=300),
    "wide-hvp": Mode("hvp", "-O2", width=8),
    "jvp-of-grad": Mode("jvp", "-O2", first=Mode("grad", "-O2")),
    "vjp-of-grad": Mode("vjp", "-O2", first=Mode("grad", "-O2")),
    "plain-vjp-of-grad": Mode("vjp", "-O0", first=Mode("grad", "-O0")),
    "jvp-of-split": Mode("jvp", "-O0", width=2, first=Mode("vjp", "-O2", width=2, is_split=True)),
    "vjp-of-split": Mode("vjp", "-O2", first=Mode("vjp", "-O0", width=2, is_split=True)),
    "hessian": Mode("hessian", "-O2", width=2),
}
ALL_MODES = {**MODES, **WIDE_MODES, **LOOSE_MODES, **OTHER_MODES}


class Case:
    def __init__(self, path):
        self.path = path
        self.points, self.flags, self.words = [], [], []
        self.tolerance = 1e-6
        self.refused_line = None
        self.warns = False
        self.allows_nan = self.needs_ieee = False
        self.refusing_modes = []
        self.absent_machines = []
        self.emulator = []  # What runs its programs, if they are for another machine.
        self.oracles = {}
        self.is_const = bool(re.search(r"\bf\(const\b", path.read_text(errors="replace")))
        for key, text in tools.directives(path):
            self.read_directive(key, text)

    def read_directive(self, key, text):
        if key == "at":
            self.points.append(Point(text.split()))
        elif key == "expect":
            self.points[-1].expected = [float(word) for word in text.split()]
        elif (key, text) == ("or", "nan"):
            self.allows_nan = True
        elif (key, text) == ("needs", "ieee"):
            self.needs_ieee = True
        elif key == "tolerance":
            self.tolerance = float(text)
        elif key == "flags":
            self.flags += shlex.split(text)
        elif key == "refuse":
            self.refused_line = int(text)
        elif key == "unlike":
            self.refusing_modes += text.split()
        elif key == "absent":
            self.absent_machines += text.split()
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


def check_refusal(case, result, output, line):
    if result.returncode != 1 or output.exists():
        raise Failure(f"not refused: {tools.describe(result)}")
    if not re.search(rf"{re.escape(case.path.name)}:{line}:\d+: error", result.stderr):
        raise Failure(f"refused, but not on line {line}\n{result.stderr}")


def evaluate(case, program, role, calls, point):
    """The rows of numbers that the driver reports, by name, and what f printed."""
    report = program.with_suffix(".report")
    result = tools.must_run(*case.emulator, program, role, calls, report, *point.coordinates)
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


def oracles_at(case, program, point):
    if point.expected:
        return {"gradient": [point.expected]}
    key = tuple(point.coordinates)
    if key not in case.oracles:
        case.oracles[key] = evaluate(case, program, "oracles", 1, point)[0]
    return case.oracles[key]


def check_point(case, program, point, is_exact=True):
    got, text = evaluate(case, program, "const" if case.is_const else "generated", 2, point)
    want, wanted_text = evaluate(case, program, "original", len(got["value"]), point)
    where = f"{program.name} at {' '.join(point.coordinates)}"
    for name in ("value", "memory") * is_exact:
        if repr(got[name]) != repr(want[name]):  # Tells the zeros apart, but not the NaNs.
            raise Failure(f"wrong {name} from {where}\ngot  {got[name]}\nwant {want[name]}")
    if not is_exact and not all(math.isnan(w[0]) or is_close(g, w, case.tolerance)
                                for g, w in zip(got["value"], want["value"])):
        raise Failure(f"distant value from {where}\ngot  {got['value']}\nwant {want['value']}")
    if is_exact and text != wanted_text:
        raise Failure(f"wrong text printed by {where}\ngot  {text}\nwant {wanted_text}")
    if "gradient" not in got:
        return
    for name, oracles in oracles_at(case, program, point).items():
        for row in got.get(name, []):
            if case.allows_nan:
                row = [g if math.isfinite(g) else w for g, w in zip(row, oracles[0])]
            if not any(is_close(row, oracle, case.tolerance) for oracle in oracles):
                raise Failure(f"wrong {name} from {where}\ngot  {row}\nwant {oracles[0]}")


def build(case, options, mode, output, *others):
    """Compiles the output and, if the case has points, links it with the driver and the others."""
    quickly = tools.QUICKLY * (mode != MODES["grad"])
    strict = (tools.LEVELS[mode.level], *tools.CHECKED, *quickly, *tools.WARNINGS)
    compiler, *flags = mode.loose or strict
    compiler = options.cc or compiler
    generated, program = output.with_suffix(".o"), output.with_suffix("")
    original = output.with_name(f"original-{pathlib.Path(compiler).name}.o")
    tools.must_run(compiler, *flags, f"-I{case.path.parent}", "-c", output, "-o", generated)
    if not case.points:
        return program
    objects = [generated, tools.cached_object(options.adc, compiler, tools.HARNESS / "case_driver.c",
                                              *mode.macros())]
    if "--embed" not in case.flags:
        objects.append(original)
        if not original.exists():
            macros = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I"))]
            tools.must_run(compiler, *tools.CHECKED, *tools.QUICKLY, *macros,
                           f"-I{tools.ROOT / 'include'}", "-w", "-Wno-implicit-int", "-c", case.path, "-o", original)
    tools.must_run(compiler, *tools.CHECKED, *tools.LINK_QUICKLY, *objects, *others, "-lm", "-o",
                   program)
    return program


def check_again(case, options, mode, output):
    """Writes a gradient to a file, and has adc differentiate that."""
    def generate(mode, files, entry, path, *words):
        tools.must_run(options.adc, mode.command, *files, "-f", entry, "--verify", mode.level,
                       *mode.options(case), "-o", path, f"-I{case.path.parent}", *case.flags, *words,
                       cwd=case.path.parent)

    first = output.with_name(f"{output.stem}-first.c")
    generate(mode.first, [case.path], "f", first)
    has_source = "--embed" in case.flags
    if mode.first.is_split and "ADC_SHADOW" in first.read_text(errors="replace"):
        case = copy.copy(case)
        case.flags = [*case.flags, "--embed"]
    files = [first, *[case.path] * (not has_source),
             *[tools.HARNESS / "split_gradient.c"] * mode.first.is_split]
    generate(mode, files, "f_grad", output, f"-DCOUNT={len(case.points[0].coordinates)}",
             f"-DINPUT={'const ' * case.is_const}double")
    program = build(case, options, mode, output, *[first] * ("--embed" not in case.flags))
    for point in case.points:
        check_point(case, program, point)


def check_mode(case, options, name, scratch):
    mode = ALL_MODES[name]
    mode = dataclasses.replace(mode, level=f"-O{options.level}") if options.level else mode
    output = scratch / f"{name}.c"
    if mode.first:
        if case.points and not case.refusing_modes:
            check_again(case, options, mode, output)
        return
    entry = ["-f", "f"] if case.points or case.refused_line else []
    result = tools.run(options.adc, mode.command, case.path, *entry, "--verify", mode.level,
                       *mode.options(case), "-o", output, *case.flags, cwd=case.path.parent)
    if name in case.refusing_modes:
        check_refusal(case, result, output, r"\d+")
        return
    if case.refused_line:
        check_refusal(case, result, output, case.refused_line)
    elif result.returncode != 0:
        raise Failure(tools.describe(result))
    check_messages(case, result)
    if not case.refused_line:
        program = build(case, options, mode, output)
        for point in case.points:
            if not ((point.expected or case.needs_ieee) and "-ffast-math" in mode.loose):
                check_point(case, program, point, is_exact=not mode.loose)


def check(path, options, scratch):
    case = Case(path)
    if platform.machine() in case.absent_machines:
        return
    names = options.mode or [*MODES, *tools.share_of(path, WIDE_MODES), *case.refusing_modes]
    if names == ["lower"]:
        if case.refused_line:
            return
        case.flags = [flag for flag in case.flags if flag.startswith(("-D", "-U", "-I", "-std="))]
        case.words, case.warns = [], False
    elif case.refused_line:
        names = options.mode or ["grad", "plain-grad", "jvp"]
    elif case.points:
        names = dict.fromkeys(["grad", *names])
    else:
        raise Failure("the case has neither a point nor a refusal")
    for name in names:
        check_mode(case, options, name, scratch)


def main():
    parser = tools.test_parser(__doc__)
    parser.add_argument("--mode", action="append", choices=ALL_MODES,
                        help="repeatable; with `lower` alone, a file needs no points")
    parser.add_argument("--loose", dest="mode", action="store_const", const=list(LOOSE_MODES),
                        help="the modes with contraction and with -ffast-math")
    parser.add_argument("-O", dest="level", choices="02", help="default: the mode's own")
    parser.add_argument("--cc", help="default: GCC for -O2 and Clang for -O0")
    options = parser.parse_intermixed_args()
    tests = options.tests or sorted((tools.ROOT / "tests" / "cases").glob("*.c"))
    return tools.check_each(tests, lambda path, scratch: check(path, options, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
