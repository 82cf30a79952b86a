#!/usr/bin/env python3
"""Differentiates random nests that hold matrix products, at sizes that are large enough for tiles.

Each derivative must leave the caller's memory as the original does, bit for bit, and agree with the
one that `--portable` gives, whose loops keep their order. Many of the nests pass values between
their iterations, so that a product must stay where it is. `--first SEED --count 1 --keep DIR`
repeats a failure alone.
"""
from __future__ import annotations

import argparse
import pathlib
import random
import re
import sys

import tools

ROUTINES_IN_FILE = 10
PARAMETERS = "int n, int m, int p, int ld, int flag, Real *a, Real *b, Real *c"
# Well-known nests. The generator changes one of their bounds or subscripts now and then.
CLASSICS = [
    """for (INDEX i = 0; i < n; i++) {
        for (INDEX k = 0; k < i; k++) for (INDEX j = 0; j < m; j++)
            c[<i> * ld + <j>] -= S * a[<i> * ld + <k>] * c[<k> * ld + <j>];
        for (INDEX j = 0; j < m; j++) c[<i> * ld + <j>] /= 2 + a[i * ld + i]; }""",
    """for (INDEX k = 0; k < n; k++) for (INDEX i = k + 1; i < n; i++) {
        Real f = c[<i> * ld + <k>] * S / (9 + c[k * ld + k]);
        c[i * ld + k] = f;
        for (INDEX j = k + 1; j < n; j++) c[<i> * ld + <j>] -= f * c[<k> * ld + <j>]; }""",
    """for (INDEX i = 0; i < n; i++) for (INDEX j = 0; j < i + 1; j++) {
        Real s = c[<i> * ld + <j>];
        for (INDEX k = 0; k < j; k++) s -= c[<i> * ld + <k>] * c[<j> * ld + <k>];
        c[<i> * ld + <j>] = j < i ? s / (40 + c[j * ld + j]) : sin(s); }""",
    """for (INDEX i = 0; i < n; i++) {
        for (INDEX j = 0; j < i + 1; j++) {
            Real s = 0;
            for (INDEX k = 0; k < m; k++) s += a[<i> * ld + <k>] * a[<j> * ld + <k>];
            b[<j>] = exp(S * s); }
        for (INDEX j = 0; j < i + 1; j++) for (INDEX k = 0; k < p; k++)
            c[<i> * ld + <k>] += b[<j>] * a[<j> * ld + <k>]; }""",
]


class Writer:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.is_signed = self.random.random() < 0.8

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def loop(self, name: str, size: str, outer: str) -> str:
        lower, upper = self.random.choice(["0", "0", "0", "1"]), size
        if outer and self.chance(0.25):
            edge = self.random.choice(outer) + self.random.choice(["", " + 1"])
            lower, upper = (lower, edge) if self.chance(0.5) else (edge, upper)
        if self.is_signed and self.chance(0.2):
            return f"for (INDEX {name} = {upper} - 1; {name} >= {lower}; {name}--)"
        return f"for (INDEX {name} = {lower}; {name} < {upper}; {name}++)"

    def cell(self, array: str, axes: str) -> str:
        if self.chance(0.06):
            array = self.random.choice("abc")
        row, column = self.random.sample(axes, 2) if len(axes) > 1 else ("0", axes)
        shift = self.random.choice(["1", "ld", "30 * ld"]) if self.chance(0.1) else "0"
        length = "3" if self.chance(0.03) else "ld"
        return f"{array}[{row} * {length} + {column} + {shift}]"

    def factor(self, array: str, axes: str) -> str:
        cell = self.cell(array, axes)
        return self.random.choice([cell] * 5 + [f"(S * {cell})", f"sin({cell})"])

    def aside(self, axes: str) -> str:
        """A statement beside the product, which may get in its way."""
        if not self.chance(0.2):
            return ""
        target = self.cell(self.random.choice("abccc"), axes)
        return self.random.choice([f"{target} *= 0.75f;", f"total += {target};",
                                   f"{target} = S * {self.cell('a', axes)};"])

    def product(self) -> str:
        i, j, k = self.random.sample("ijk", 3) if self.chance(0.6) else "ijk"
        term = f"{self.factor('a', i + k)} * {self.factor('b', k + j)}"
        out, sign = self.cell("c", i + j), self.random.choice("+-")
        before, step, after = "", f"{out} {sign}= {term};", ""
        if k == "k" and self.chance(0.7):
            first = self.random.choice(["0", out, self.cell("b", "j"), "flag ? a[j] : 0", "total"])
            before, step = f"Real s = {first};", f"s {sign}= {term};"
            after = self.random.choice([f"{out} = S * s;", f"{out} += S * s;", "total += S * sin(s);"])
        inner = f"{self.loop('k', 'p', 'ij')} {{ {step} {self.aside('jk') * self.chance(0.3)} }}"
        guard = self.random.choice([""] * 12 + ["if (flag)", "if (i != j)"])
        return (f"{self.loop('j', 'm', 'i')} {{ {self.aside('ij')} {before}\n"
                f"        {guard} {inner}\n        {after} {self.aside('ij')} }}")

    def nest(self) -> str:
        products = "\n    ".join(self.product() for _ in range(self.random.choice([1, 1, 1, 2])))
        return f"{self.loop('i', 'n', '')} {{ {self.aside('i')}\n    {products} {self.aside('i')} }}"

    def classic(self) -> str:
        def subscript(match: re.Match) -> str:
            if not self.chance(0.06):
                return match[1]
            return self.random.choice([f"({match[1]} + 1)", f"({match[1]} + 30)", "i"])

        text = re.sub(r"<(\w)>", subscript, self.random.choice(CLASSICS))
        return text.replace("= k + 1", "= k", 1) if self.chance(0.1) else text

    def routine(self, name: str) -> str:
        body = self.classic() if self.chance(0.3) else self.nest()
        index = self.random.choice(["int", "int", "long"] if self.is_signed else ["size_t", "unsigned"])
        sizes = "".join(f"{index} {size} = {size}_; " for size in ("n", "m", "p", "ld"))
        parameters = re.sub(r"\b(n|m|p|ld)\b", r"\1_", PARAMETERS)
        if self.chance(0.2):
            parameters = parameters.replace("*", "*restrict ")
        return (f"Real {name}({parameters}) {{\n    {sizes}Real total = 0;\n"
                f"    {body.replace('INDEX', index)}\n    return total;\n}}\n")


def real_of(seed: int) -> str:
    return "float" if seed // ROUTINES_IN_FILE % 3 == 2 else "double"


def mismatches(seeds: list[int], options: argparse.Namespace, folder: pathlib.Path) -> list[str]:
    written = {seed: Writer(seed).routine(f"routine{seed}") for seed in seeds}
    (folder / "source.c").write_text("#include <math.h>\n#include <stddef.h>\n#define S 0.03125f\n"
                                     + "\n".join(written.values()))
    listed = " ".join(f"ROUTINE({seed}, {int('restrict' not in text)})" for seed, text in written.items())
    real = f"-DReal={real_of(seeds[0])}"
    vjp = [options.adc, "vjp", "source.c", *tools.entry_options(f"routine{seed}" for seed in seeds)]
    remarks = tools.must_run(*vjp, "--verify", "--explain", "-o", "tiled.c", "--", real, cwd=folder)
    options.tiled += remarks.stderr.count("run in tiles")
    tools.must_run(*vjp, "--portable", "-o", "plain.c", "--", real, cwd=folder)
    compiler = [options.cc, "-ffp-contract=off", "-w", real, *options.cflags.split()]
    renames = [f"-Droutine{seed}_vjp=routine{seed}_plain" for seed in seeds]
    tools.must_run(*compiler, *renames, "-c", "plain.c", cwd=folder)
    tools.must_run(*compiler, f"-DROUTINES={listed}", tools.HARNESS / "products_driver.c", "source.c",
                   "tiled.c", "plain.o", "-lm", "-o", "program", cwd=folder)
    return tools.seed_reports(tools.must_run(folder / "program").stdout)


def main() -> int:
    parser = tools.seed_parser(__doc__, count=ROUTINES_IN_FILE)
    tools.add_compiler_option(parser)
    parser.add_argument("--cflags", default="", help="more flags for the C compiler")
    options = parser.parse_args()
    options.tiled = 0
    groups = tools.seed_groups(options, ROUTINES_IN_FILE, lambda seed: seed // ROUTINES_IN_FILE)
    status = tools.check_seeds(groups, mismatches, options)
    print(f"{options.tiled} nests were tiled")
    return status or int(2 * options.tiled < options.count and options.count > 1)


if __name__ == "__main__":
    sys.exit(main())
