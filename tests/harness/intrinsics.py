#!/usr/bin/env python3
"""Compares what adc makes of each intrinsic in a table with the intrinsic itself.

The values of `jvp` and `vjp` must have its bits, also at ties, zeros, infinities and NaNs. The
tangents must match its finite differences, and the adjoints must match the tangents.

A row is a vector expression or a statement, in which braces list alternatives as in a shell.
Its names give the precision and the width of these:

  a, b, c   vectors of inputs; those of c are positive at smooth points. `a128` has that many bits
  n, m      vectors of small indices, and of masks; `indices` points to the first
  k         a mask of bits
  p, q, y   pointers to the inputs, to outputs, and to outputs that are doubles

After `~` comes the smooth function that an estimate stands for. After `=` comes the same value in
other words, for a processor that lacks the instruction. Without AVX-512, Clang compiles the other
rows to LLVM's own vector operations, and those to AVX2.
"""
from __future__ import annotations

import dataclasses
import pathlib
import platform
import re
import sys

import tools

FOLDER = tools.ROOT / "tests" / "intrinsics"
FLAGS = ["-std=gnu11", "-ffp-contract=off"]
AVX2 = ["-mavx2", "-mfma"]
AVX512 = [*AVX2, "-mavx512f", "-mavx512dq", "-mavx512vl"]
PARAMETERS = "const float *xf, const double *x, float *yf, double *y, const int *indices, int k"
SHADOWED = ("const float *, {0} float *, const double *, {0} double *, float *, float *, "
            "double *, double *, const int *, int")
PRELUDE = """#include <{header}>
#include <limits.h>
#include <math.h>
#define LENGTH(v) (int)(sizeof v / sizeof v[0])
#define EACH(lane) ({{ __auto_type each = a; for (int i = 0; i < LENGTH(a); i++) each[i] = lane; each; }})
"""


@dataclasses.dataclass
class Row:
    text: str
    relation: str  # `~`, `=` or nothing.
    other: str

    def operands(self, code: str) -> str:
        """Declares those that the code uses."""
        sources = re.findall(r"cvtt?(p[sd]|s[sd])_|cast(p[sd])_|_(f32|f64)\(a(?:64)?\b", self.text)
        named = [*sources[-1:], *re.findall(r"_(p[sdi]|s[sd]|f32|f64|m128d?)|(f32|f64)x", self.text)]
        real = "double" if re.match("pd|sd|f64|m128d", "".join(named[0]) if named else "") else "float"
        inputs, outputs = ("x", "y") if real == "double" else ("xf", "yf")
        text = f"const {real} *p = {inputs}; {real} *q = {outputs}; (void)p, (void)q;\n"
        width = max(map(int, re.findall(r"_mm(256|512)", self.text)), default=128)
        for letter, bits in sorted(set(re.findall(r"\b([abcnm])(\d*)\b", code + " a"))):
            size = int(bits or width)
            if "_mm" in self.text:
                kind = f"__m{size}" + ("i" if letter in "nm" else "d" * (real == "double"))
            else:
                lane = 64 if real == "double" and letter not in "nm" else 32
                kind = f"{'uint' if letter in 'nm' else 'float'}{lane}x{size // lane}_t"
            start = f"indices + {16 * 'nm'.index(letter)}" if letter in "nm" else f"p + {16 * 'abc'.index(letter)}"
            text += f"    {kind} {letter}{bits} = *(const {kind} *)({start}); (void){letter}{bits};\n"
        return text

    def function(self, name: str, code: str) -> str:
        body = code if code.endswith(";") else (
            f"__auto_type result = {code};\n    for (int i = 0; i < LENGTH(result); i++) y[i] = result[i];")
        return f"void {name}({PARAMETERS}) {{\n    {self.operands(code)}    {body}\n}}\n"


def alternatives(text: str) -> list[str]:
    braces = re.search(r"\{(\S(?:[^{}]*\S)?)\}", text)
    if not braces:
        return [text.replace("\\,", ",")]
    return [whole for part in re.split(r"(?<!\\),", braces[1])
            for whole in alternatives(text[:braces.start()] + part + text[braces.end():])]


def read_rows(table: pathlib.Path) -> list[Row]:
    lines = [line for line in table.read_text().splitlines() if line and not line.startswith("#")]
    parts = [re.fullmatch(r"(.*?)(?:(?<=[);]) ([~=]) ?(.*))?", text).groups("")
             for line in lines for text in alternatives(line)]
    return [Row(*part) for part in parts]


def has_features(*names: str) -> bool:
    info = pathlib.Path("/proc/cpuinfo")
    return platform.machine() == "x86_64" and info.exists() and set(names) <= set(info.read_text().split())


def write_sources(rows: list[Row], header: str, is_emulated: bool, scratch: pathlib.Path) -> None:
    prelude = PRELUDE.format(header=header)
    subjects = "".join(row.function(f"f{i}", row.text) for i, row in enumerate(rows))
    references, declarations, entries = "", "", ""
    for i, row in enumerate(rows):
        if is_emulated and row.relation == "~":
            continue
        references += row.function(f"f{i}", row.other if is_emulated and row.other else row.text)
        smooth = f"smooth{i}" if row.relation == "~" and row.other else f"f{i}"
        references += row.function(smooth, row.other) * (smooth != f"f{i}")
        declarations += f"Original f{i}, {smooth}; Tangent f{i}_jvp; Adjoint f{i}_vjp;\n"
        entries += f'    {{"{row.text}", f{i}, {smooth}, f{i}_jvp, f{i}_vjp}},\n'
    (scratch / "subjects.c").write_text(prelude + subjects)
    (scratch / "references.c").write_text(prelude + references)
    (scratch / "rows.h").write_text(
        f"typedef void Original({PARAMETERS}), Tangent({SHADOWED.format('const')}), Adjoint({SHADOWED.format('')});\n"
        "typedef struct { const char *text; Original *original, *smooth; Tangent *jvp; Adjoint *vjp; } Row;\n"
        f"{declarations}static const Row rows[] = {{\n{entries}}};\n")


def emulate_avx512(scratch: pathlib.Path, source: str) -> None:
    """Compiles the source for AVX2. A function that needs an instruction of AVX-512 is left out."""
    code = tools.must_run(tools.CLANG, *FLAGS, *AVX512, "-DADC_VECTOR_BYTES=32", "-O1", "-S", "-emit-llvm", source, "-o", "-",
                          cwd=scratch).stdout
    code = re.sub(r'"target-features"="[^"]*"', '"target-features"="+avx2,+fma"', code)
    code = re.sub(r"(?ms)^define .*?^}\n", lambda found: found[0] * ("x86.avx512" not in found[0]), code)
    (scratch / source).with_suffix(".ll").write_text(code)
    tools.must_run(tools.CLANG, "-c", pathlib.Path(source).with_suffix(".ll"), cwd=scratch)


def check(table: pathlib.Path, options, scratch: pathlib.Path) -> None:
    is_neon, is_wide = table.stem == "neon", table.stem == "avx512"
    is_emulated = is_wide and not has_features("avx512f", "avx512dq", "avx512vl")
    rows = read_rows(table)[::options.every]
    write_sources(rows, "arm_neon.h" if is_neon else "immintrin.h", is_emulated, scratch)
    flags = [] if is_neon else AVX512 if is_wide else AVX2
    target = ["--target=aarch64-linux-gnu"] * is_neon
    gcc = "aarch64-linux-gnu-gcc" if is_neon else tools.GCC
    for mode, compiler in ("jvp", [tools.CLANG, *target]), ("vjp", [gcc]):
        result = tools.run(options.adc, mode, "subjects.c", *tools.entry_options(f"f{i}" for i in range(len(rows))),
                           "--wrt", "xf", "--wrt", "x", "--out", "yf", "--out", "y", "--verify", "-o", f"{mode}.c",
                           "--", *target, cwd=scratch)
        if result.returncode:  # Many rows have no slope, and get a warning.
            raise tools.Failure(re.sub(r"(?m)^.*warning: .*\n.*\n.*\n", "", result.stderr))
        # Output needs AVX-512 only for the rows that keep their instruction.
        own = ["-fsyntax-only"] * is_emulated
        tools.must_run(*compiler, *FLAGS, *flags, *tools.WARNINGS, *own, "-c", f"{mode}.c", cwd=scratch)
    if is_emulated:
        for source in "jvp.c", "vjp.c", "references.c":
            emulate_avx512(scratch, source)
    else:
        tools.must_run(gcc, *FLAGS, *flags, "-c", "references.c", cwd=scratch)
    tools.must_run(gcc, *FLAGS, *tools.WARNINGS, "-I.", FOLDER / "driver.c", "references.o", "jvp.o", "vjp.o",
                   *["-static"] * is_neon, "-lm", "-o", "driver", cwd=scratch)
    tools.must_run(*["qemu-aarch64"] * is_neon, scratch / "driver")


def main() -> int:
    parser = tools.test_parser(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth row")
    options = parser.parse_args()
    tables = [table for table in options.tests or sorted(FOLDER.glob("*.txt"))
              if table.stem == "neon" or has_features("avx2", "fma")]
    if not tables:
        print("skipped: this processor lacks AVX2")
        return 77
    return tools.check_each(tables, lambda table, scratch: check(table, options, scratch), options.keep)


if __name__ == "__main__":
    sys.exit(main())
