#!/usr/bin/env python3
"""Differentiates random routines that work in their caller's arrays, however those overlap.

routines.py writes them, and nests_driver.c calls them. Each derivative must leave the caller's memory
as the original does, bit for bit, and agree with forward mode at -O0, which has no tape and takes
nothing for granted. A seed decides the routine, its arguments and the options, so
`--first SEED --count 1 --keep DIR` repeats a failure alone.
"""
from __future__ import annotations

import argparse
import collections
import pathlib
import re
import sys
from typing import NamedTuple

import routines
import tools
from routines import Routine

ROUTINES_IN_FILE = 50


class Variant(NamedTuple):
    command: str = "vjp"
    options: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # For the C compiler.
    real: str = "double"
    width: int = 1
    names_inputs: bool = False  # Then `c` has no shadow, or a struct is named through paths.
    is_sanitized: bool = False


LANES = ("-DADC_ALWAYS_VECTORS",)
SCALAR = ("--portable",)  # Lanes take most of adc's time, so most routines go without.
SEGMENTS = ("--tape-budget", "1")  # Each step of a loop is taped by itself.
LONG_SEGMENTS = ("--tape-budget", "200")
# Seeds take these in turn.
VARIANTS = [
    *[Variant("vjp", SCALAR)] * 16,
    *[Variant("vjp", (*SCALAR, "--split"))] * 3,
    *[Variant("grad", SCALAR, names_inputs=True)] * 8,
    *[Variant("grad", SCALAR + LONG_SEGMENTS, names_inputs=True)] * 6,
    *[Variant("vjp", SCALAR + SEGMENTS, is_sanitized=True)] * 2,
    Variant("grad", flags=(*LANES, "-DADC_VECTOR_BYTES=64"), real="float", is_sanitized=True),
    Variant("vjp", ("--parallel",), flags=("-fopenmp", *LANES)),
    Variant("grad", SEGMENTS, flags=("-O1", "-DADC_VECTOR_BYTES=16")),
    Variant("vjp", SEGMENTS, width=2, names_inputs=True),
    Variant("hvp", SCALAR + SEGMENTS),
]
INCLUDES = "".join(f"#include <{name}.h>\n" for name in ("math", "stdlib", "string", "nests"))
REPORTING = """#define memset(to, byte, bytes) memset(touch(to, bytes), byte, bytes)
#define memmove(to, from, bytes) memmove(touch(to, bytes), touch(from, bytes), bytes)
#define AT(cell) (*(Real *)touch(&(cell), sizeof(Real)))
"""


def variant_of(seed: int) -> Variant:
    return VARIANTS[seed % len(VARIANTS)]


# ---- Calling ----

def active_arrays(routine: Routine, variant: Variant) -> list[str]:
    """Those with a shadow. An unnamed member would be taken to lead into a named one that is unused."""
    has_constant = variant.names_inputs and not routine.has_struct
    return [name for name in routine.parameters
            if name in routines.ARRAYS and (name != "c" or not has_constant)]


def arguments(routine: Routine, variant: Variant, command: str | None) -> list[str]:
    """For the original, or for that derivative, from the frames `f` of nests.h."""
    shadows = range(1, {None: 1, "hvp": 4}.get(command, 2))
    active = active_arrays(routine, variant)

    def shadows_of(name: str) -> list[str]:
        return [f"(void *)f[{i}].problem.{name}" for i in shadows if name in active]

    if not routine.has_struct:
        words = []
        for name in routine.parameters:
            words += ["(void *)" * (name in routines.ARRAYS) + f"f->problem.{name}", *shadows_of(name)]
    elif variant.names_inputs:
        words = ["&f->problem", *(word for name in active for word in shadows_of(name))]
    else:
        words = [f"&f[{i}].problem" for i in [0, *shadows]]
    alphas = {None: [], "jvp": ["*f[1].alpha"], "hvp": ["f[1].alpha", "*f[2].alpha", "f[3].alpha"]}
    words += ["*f->alpha", *alphas.get(command, ["f[1].alpha"])]
    if routine.has_result and command in ("jvp", "vjp"):
        words.append("*f[1].result" if command == "vjp" and variant.width == 1 else "f[1].result")
    return words


def caller(routine: Routine, variant: Variant, command: str | None, name: str) -> str:
    function = routine.name + (f"_{command}" if command else "")
    words = arguments(routine, variant, command)
    start = "*f->result =" if routine.has_result else "*f[1].result = 0;"
    body = f"{start} {function}({', '.join(words)});"
    if command == "vjp" and "--split" in variant.options:
        seeds = words.index("f[1].alpha")
        body = (f"struct {function}_tape *tape; "
                f"{start} {function}_forward({', '.join(words[:seeds])}, &tape); scramble(); "
                f"{function}_reverse(tape, {', '.join(words[seeds:])}); scramble(); {function}_free(tape);")
    return f"void {routine.name}_call_{name}(Frame *f) {{ {body} }}\n"


def table(seeds: list[int], written: list[Routine], variant: Variant, names: list[str]) -> str:
    declarations, rows = "", ""
    for seed, routine in zip(seeds, written):
        callers = ", ".join(f"{routine.name}_call_{name}" for name in names)
        declarations += f"Caller {callers};\n"
        rows += (f"    {{{seed}, {routine.depth}, {routine.traits}, {variant.width}, "
                 f"{int(variant.command != 'vjp')}, {callers}}},\n")
    return f"{declarations}const Routine routines[] = {{\n{rows}    {{0}}}};\n"


# ---- Building ----

def naming_options(written: list[Routine], variant: Variant) -> list[str]:
    inputs = dict.fromkeys("problem->" * routine.has_struct + name for routine in written
                           for name in active_arrays(routine, variant))
    outputs = [path for path in inputs if path.split("->")[-1] not in routines.INPUTS]
    return ["--wrt", ",".join([*inputs, "alpha"]), *["--out", ",".join(outputs)] * bool(outputs)]


def derivatives(variant: Variant, options: argparse.Namespace) -> dict[str, list[str]]:
    """The words of adc's command for each, in the order of the callers in nests.h."""
    tested = [variant.command, *variant.options, *["--width", str(variant.width)] * (variant.width > 1),
              *["--verify"] * (options.verify or variant.is_sanitized), *["--explain"] * options.remarks]
    second = {"plain_hvp": ["hvp", "-O0"]} if variant.command == "hvp" else {}
    return {"tangent": ["jvp", "-O0"], "tested": tested, **second}


def count_remarks(text: str, source: str, tally: collections.Counter) -> None:
    """Counts the routines that get each kind of remark."""
    owners = [0]
    for line in source.splitlines():
        owners.append(owners[-1] + bool(re.match(r"(Real|void) routine", line)))
    remarks = re.findall(r"^source\.c:(\d+):\d+: remark: (.*)", text, re.MULTILINE)
    kinds = {(owners[int(line)], re.sub(r"'.*?'|\d+", "_", remark)) for line, remark in remarks
             if not re.search(r"bytes of that|depends on the data|only at run time|^the tape", remark)}
    tally.update(kind for _, kind in kinds)


def build(seeds: list[int], options: argparse.Namespace, folder: pathlib.Path) -> None:
    variant = variant_of(seeds[0])
    written = [routines.routine(seed, has_paths=variant.names_inputs) for seed in seeds]
    text = "\n".join(routine.text for routine in written)
    source = INCLUDES + re.sub("[«»]", "", text)
    (folder / "source.c").write_text(source)
    common = [f"-isystem{tools.HARNESS}", f"-DREAL={variant.real}"]
    entries = tools.entry_options(routine.name for routine in written)
    entries += naming_options(written, variant) * variant.names_inputs
    commands = derivatives(variant, options)
    for name, words in commands.items():
        result = tools.must_run(options.adc, *words, "source.c", "-o", f"{name}.c", *entries,
                                "--", *common, cwd=folder)
        count_remarks(result.stderr, source, options.tally)
        (folder / f"call_{name}.c").write_text(
            f'#include <nests.h>\n#define ADC_FAIL refuse\n#include "{name}.c"\n'
            + "".join(caller(routine, variant, words[0], name) for routine in written))
    (folder / "original.c").write_text(
        INCLUDES + REPORTING + text.replace("«", "AT(").replace("»", ")")
        + "".join(caller(routine, variant, None, "original") for routine in written)
        + table(seeds, written, variant, ["original", *commands]))
    compile_and_link(seeds, options, folder, common)


def compile_and_link(seeds: list[int], options: argparse.Namespace, folder: pathlib.Path,
                     common: list[str]) -> None:
    variant = variant_of(seeds[0])
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] * variant.is_sanitized
    compiler = [options.cc, "-ffp-contract=off", "-w", *common]
    tools.must_run(*compiler, *variant.flags, *sanitizers, "-c", "call_tested.c", cwd=folder)
    oracles = ["original.c", "call_tangent.c"]
    if variant.command == "hvp":
        renames = [f"-Droutine{seed}_hvp=routine{seed}_plain_hvp" for seed in seeds]
        tools.must_run(*compiler, *renames, "-c", "call_plain_hvp.c", cwd=folder)
        oracles.append("call_plain_hvp.o")
    tools.must_run(*compiler, "-c", *oracles[:2], cwd=folder)
    driver = tools.cached_object(options.adc, options.cc, tools.HARNESS / "nests_driver.c", common[1],
                                 *sanitizers[:1], base=["-O1", "-ffp-contract=off"])
    tools.must_run(options.cc, *variant.flags, *sanitizers, *tools.LINK_QUICKLY, driver, "call_tested.o",
                   *(name[:-1] + "o" for name in oracles), "-lm", "-o", "program", cwd=folder)


def mismatches(seeds: list[int], options: argparse.Namespace, folder: pathlib.Path) -> list[str]:
    build(seeds, options, folder)
    result = tools.must_run("env", "OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", folder / "program")
    for checked, calls in re.findall(r"^checked (\d+) of (\d+)", result.stdout, re.MULTILINE):
        options.tally.update({"calls": int(calls), "calls checked": int(checked)})
    if len(seeds) == 1:
        print(result.stderr, end="", file=sys.stderr)
    return tools.seed_reports(result.stdout)


def main() -> int:
    parser = tools.seed_parser(__doc__, count=len(VARIANTS))
    tools.add_compiler_option(parser)
    parser.add_argument("--verify", action="store_true", help="verify the IR of every routine")
    parser.add_argument("--remarks", action="store_true",
                        help="count the routines that get each remark of --explain")
    options = parser.parse_args()
    options.tally = collections.Counter()
    groups = tools.seed_groups(options, ROUTINES_IN_FILE, variant_of)
    status = tools.check_seeds(groups, mismatches, options)
    tools.print_tally(options.tally)
    return status or int(2 * options.tally["calls checked"] < options.tally["calls"])


if __name__ == "__main__":
    sys.exit(main())
