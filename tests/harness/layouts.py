#!/usr/bin/env python3
"""Differentiates random programs whose memory adc may lay out anew, and compares with -O0.

There are four kinds: a work array that is filled through a table, arrays of structs that step
through time, a recurrence on small matrices, and elements that add to the nodes of a mesh. Each
gradient must give the function's value, bit for bit, and agree with that of -O0. A seed decides the
program and the options, so
`--first SEED --count 1 --keep DIR` repeats a failure alone.
"""
from __future__ import annotations

import argparse
import collections
import pathlib
import random
import re
import sys
from typing import Callable

import tools

INPUTS = 48
PROGRAMS_IN_FILE = 6
# Seeds take these in turn: options for adc, and flags for the C compiler.
VARIANTS = [((), ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")),
            (("--tape-budget", "300"), ())]
DRIVER = """
typedef double Gradient(int n, int m, const double *x, double *d_x, const int *table);

static void check(int seed, double (*f)(int, int, const double *, const int *), Gradient *tested,
                  Gradient *plain) {
    srand(seed);
    for (int call = 0; call < 12; call++) {
        int n = call < 3 ? call : rand() % 21, m = 1 + rand() % 37, table[40];
        double x[INPUTS], got[INPUTS] = {0}, wanted[INPUTS] = {0}, error = 0, size = 0;
        for (int i = 0; i < INPUTS; i++)
            x[i] = rand() / (double)RAND_MAX - 0.5;
        for (int j = 0; j < m; j++) /* Mostly an earlier element, or -1 for none. */
            table[j] = rand() % ((call % 2 && rand() % m == 0 ? m : j) + 1) - 1;
        double value = f(n, m, x, table), again = tested(n, m, x, got, table);
        plain(n, m, x, wanted, table);
        for (int i = 0; i < INPUTS; i++) {
            error += fabs(got[i] - wanted[i]);
            size += fabs(wanted[i]);
        }
        if (memcmp(&value, &again, sizeof value) != 0 || !(error <= 1e-9 * size + 1e-13)) {
            printf("seed %d: mismatch at n=%d m=%d\\n", seed, n, m);
            return;
        }
    }
}
"""


# ---- Arrays of structs ----

class Records:
    """One way to spell arrays whose elements have a few members."""

    def __init__(self, rng: random.Random):
        self.rng, self.count = rng, rng.randint(2, 4)
        self.style = rng.choice(["struct", "padded", "nested", "rows", "flat"])
        self.storage = rng.choice(["calloc", "malloc", "local"])
        self.frees = ""

    def typedef(self) -> str:
        names = ", ".join(f"v{i}" for i in range(self.count))
        return {"struct": f"typedef struct {{ double {names}; }} Item;",
                "padded": f"typedef struct {{ char tag; double {names}; }} Item;",
                "nested": f"typedef struct {{ struct {{ double v[{self.count}]; }} in; }} Item;",
                "rows": f"typedef double Item[{self.count}];",
                "flat": "typedef double Item;"}[self.style]

    def length(self, elements: str) -> str:
        return f"{self.count} * ({elements})" if self.style == "flat" else f"({elements})"

    def zeroed(self, name: str) -> str:
        if self.storage == "local":
            return f"Item {name}[{self.length('40')}] = {{0}};"
        self.frees += f"free({name}); "
        if self.storage == "calloc":
            return f"Item *{name} = calloc({self.length('m')}, sizeof(Item)); if (!{name}) abort();"
        size = f"{self.length('m')} * sizeof(Item)"
        return f"Item *{name} = malloc({size}); memset({name}, 0, {size});"

    def cell(self, name: str, index: str, member: int | None = None) -> str:
        member = self.rng.randrange(self.count) if member is None else member
        return {"nested": f"{name}[{index}].in.v[{member}]", "rows": f"{name}[{index}][{member}]",
                "flat": f"{name}[{self.length(index)} + {member}]"}.get(
                    self.style, f"{name}[{index}].v{member}")

    def move(self, to: str, start: str, source: str, first: str, count: str) -> str:
        return (f"memmove({to} + {self.length(start)}, {source} + {self.length(first)}, "
                f"{self.length(count)} * sizeof(Item));")


def mix(rng: random.Random, operand: Callable[[], str]) -> str:
    """An expression that stays small if its operands do."""
    form = rng.choice(["0.5 * @ + 0.4 * @ * @", "0.6 * @ - 0.3 * @", "@ / (1.5 + @ * 0.1)",
                       "0.3 * @ + 0.2 * @ * @ - 0.1"])
    return re.sub("@", lambda _: operand(), form)


def through_table(rng: random.Random) -> str:
    items = Records(rng)

    def fill(index: str, sources: list[str]) -> str:
        def operand() -> str:
            inputs = f"x[(j + t + {rng.randrange(9)}) % {INPUTS}]"
            return items.cell("w", rng.choice(sources)) if sources and rng.random() < 0.6 else inputs
        members = [i for i in range(items.count) if rng.random() < 0.97]
        return " ".join(f"{items.cell('w', index, i)} = {mix(rng, operand)};" for i in members)

    body = f"if (table[j] < 0) {{ {fill('j', [])} }} else {{ {fill('j', ['table[j]'])} }}"
    extras = ["", "", f"if (x[(j + t) % {INPUTS}] > 0) {{ {fill('j', ['j'])} }}",
              f"if (x[t] > 0.2 && j + 1 < m) sum += {items.cell('w', 'j + 1')};",
              f"if (table[j] >= 0) {items.cell('w', 'table[j]')} += 0.1 * x[j];"]
    body = rng.choice([body] * 7 + [f"if (x[(j + t) % {INPUTS}] > -0.4) {{ {body} }}"])
    preset = rng.choice(["", "", f"{items.cell('w', 'm - 1')} = x[3];"])
    first = rng.choice("0001")
    nest = f"""for (int t = 0; t < n; t++) {{
        for (int j = {first}; j < m; j++) {{ {body} {rng.choice(extras)} }}
        for (int j = 0; j < m; j++) sum += {items.cell('w', 'j')} * {items.cell('w', 'j')};
    }}"""
    nest = rng.choice([nest] * 4 + [f"for (int run = 0; run < n % 3; run++) {nest}"])
    result = rng.choice(["sum", "sum", "sqrt(1 + sum * sum)"])
    return f"""{items.typedef()} {items.zeroed('w')} {preset}
    {nest}
    {items.frees}return {result};"""


def time_steps(rng: random.Random) -> str:
    items = Records(rng)
    counter = rng.choice(["int", "int", "long", "unsigned", "size_t"])

    def sweep(to: str, source: str) -> str:
        def operand() -> str:
            return items.cell(source, rng.choice(["i", "i - 1", "i + 1"]))
        updates = " ".join(f"{items.cell(to, 'i', i)} = {mix(rng, operand)};" for i in range(items.count))
        return f"for ({counter} i = 1; i < ({counter})m - 1; i++) {{ {updates} }}"

    edges = [items.move("u", "0", "u", "m - 1", "1"), items.move("v", "m / 2", "u", "0", "1"),
             items.move("v", "0", "u", "0", "m"), items.move("u", "0", "v", "1", "m - 1"),
             items.move("u", "1", "u", "0", "m - 1"), f"memset(v, 0, {items.length('m')} * sizeof *v);",
             f"sum += {items.cell('u', 'table[0] + (table[0] < 0)')};"]
    start = " ".join(f"{items.cell('u', 'i', i)} = x[i + {i}];" for i in range(items.count))
    return f"""{items.typedef()} {items.zeroed('u')} {items.zeroed('v')}
    for (int i = 0; i < m; i++) {{ {start} }}
    for (int t = 0; t < n; t++) {{
        {rng.choice(edges)} {sweep('v', 'u')}
        {rng.choice(edges + [''] * 3)} {sweep('u', 'v')}
    }}
    for (int i = 0; i < m; i++) sum += {items.cell('u', 'i')} * {items.cell('v', 'i')};
    {items.frees}return sum;"""


def assembly(rng: random.Random) -> str:
    items = Records(rng)

    def update(node: str) -> str:
        cell = items.cell(rng.choice("uuv"), node)
        return rng.choice([f"{cell} += f * x[{node}];"] * 3 + [
            f"{cell} -= g / (2 + f * f);", f"if ({node} % 3) {cell} += g;", f"{cell} = f;",
            f"{cell} = 0.5 * {cell} + g;", f"{cell} += 0.1 * f * {items.cell('u', 'e')};",
            f"sum += g * {cell};", f"{items.cell('v', 'e')} = g;"])

    updates = " ".join(update(rng.choice("ab")) for _ in range(rng.randint(1, 4)))
    clear = rng.choice(["", f"memset(u, 0, {items.length('m')} * sizeof *u);"])
    return f"""{items.typedef()} {items.zeroed('u')} {items.zeroed('v')}
    for (int t = 0; t < n; t++) {{
        {clear}
        for (int e = 0; e < m; e++) {{
            int a = abs(table[e]) % m, b = table[m - 1 - e] < 0 ? e : table[m - 1 - e];
            double d = x[a] - x[b] + 0.1 * t, r = sqrt(1 + d * d), f = d / r / (1 + r), g = x[e] / r / r;
            {updates}
        }}
        for (int i = 0; i < m; i++) sum += {items.cell('u', 'i')} * {items.cell(rng.choice('uv'), 'i')};
    }}
    {items.frees}return sum;"""


# ---- Small matrices ----

def matrix_step(rng: random.Random, size: int) -> str:
    def each(*counters: str) -> str:
        return "".join(f"for (int {i} = 0; {i} < {size}; {i}++) " for i in counters)

    def entry(row: str, column: str, names: str = "ABC") -> str:
        return rng.choice(names) + rng.choice([f"[{row}][{column}]"] * 2 + [f"[{column}][{row}]"])

    target, pivot, sign = rng.choice("AB"), rng.randrange(size), rng.choice("+-")
    keep = f"{each('i', 'j')}{target}[i][j] = 0.4 * T[i][j] + 0.1 * C[i][j];"
    step = rng.choice([
        (f"{each('i', 'j')}{{ double s = i == j ? v[i] : 0; {each('k')}"
        f"s {sign}= {entry('i', 'k')} * {entry('k', 'j', 'C')}; T[i][j] = s; }} {keep}"),
        (f"{each('i', 'j')}T[i][j] = 0; {each('i', 'k', 'j')}T[i][j] += {entry('i', 'k', 'C')} * "
        f"{entry('k', 'j')}; {keep}"),
        (f"{each('i')}{{ w[i] = x[(t + i) % {INPUTS}]; {each('j')}w[i] {sign}= {entry('i', 'j')} * v[j]; }} "
        f"{each('i')}v[i] = {rng.choice(['0.3 * w[i]', '0.3 * tanh(w[i])', 'w[i] / (2 + w[i] * w[i])'])};"),
        (f"{each('i')}w[i] = {entry('i', str(pivot))} / (2 + v[{pivot}] * v[{pivot}]); "
        f"{each('i', 'j')}{target}[i][j] = 0.8 * {target}[i][j] - w[i] * v[j];"),
        f"{each('i')}sum += v[i] * {entry('i', str(pivot))};",
    ])
    return rng.choice([step] * 5 + [f"if (x[t] > -0.2) {{ {step} }}"])


def small_matrices(rng: random.Random) -> str:
    size = rng.choice([3, 3, 4, 4, 5, 6])
    steps = "\n        ".join(matrix_step(rng, size) for _ in range(rng.randint(2, 4)))
    loop = rng.choice(["for (int t = 0; t < n; t++)", "for (int t = 0; t < n && x[t] < 0.45; t++)"])
    return f"""enum {{ N = {size} }};
    double A[N][N], B[N][N], C[N][N], T[N][N], v[N], w[N];
    for (int i = 0; i < N; i++) {{
        v[i] = x[40 + i];
        for (int j = 0; j < N; j++) A[i][j] = i == j, B[i][j] = x[i + j], C[i][j] = x[i * N + j];
    }}
    {loop} {{
        {steps}
    }}
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) sum += A[i][j] * B[j][i] + v[j];
    return sum;"""


KINDS = [through_table, time_steps, small_matrices, assembly]


# ---- Running ----

def program(seed: int) -> str:
    body = KINDS[seed // len(VARIANTS) % len(KINDS)](random.Random(seed))
    return (f"double f{seed}(int n, int m, const double *x, const int *table) {{\n"
            f"    double sum = 0;\n    {body}\n}}\n")


def mismatches(seeds: list[int], options: argparse.Namespace, folder: pathlib.Path) -> list[str]:
    adc_options, flags = VARIANTS[seeds[0] % len(VARIANTS)]
    source = "".join(f"#include <{name}.h>\n" for name in ("math", "stdio", "stdlib", "string"))
    (folder / "source.c").write_text(source + "".join(map(program, seeds)))
    command = [options.adc, "grad", "source.c", "--wrt", "x", *tools.entry_options(f"f{seed}" for seed in seeds)]
    result = tools.must_run(*command, *adc_options, "--verify", "--explain", "-o", "tested.c", cwd=folder)
    options.tally.update(re.findall(r"remark: (array laid out|loop fused|loop run in|like operations)",
                                    result.stderr))
    tools.must_run(*command, "-O0", "-o", "plain.c", cwd=folder)
    calls = "".join(f"    Gradient f{seed}_grad, f{seed}_plain;\n"
                    f"    check({seed}, f{seed}, f{seed}_grad, f{seed}_plain);\n" for seed in seeds)
    (folder / "main.c").write_text(f'#include "source.c"\nenum {{ INPUTS = {INPUTS} }};\n{DRIVER}\n'
                                   f"int main(void) {{\n{calls}}}\n")
    compiler = [options.cc, "-ffp-contract=off", "-w"]
    renames = [f"-Df{seed}_grad=f{seed}_plain" for seed in seeds]
    tools.must_run(*compiler, *renames, "-c", "plain.c", cwd=folder)
    tools.must_run(*compiler, "-c", "main.c", cwd=folder)
    tools.must_run(*compiler, *flags, "-DADC_ALWAYS_VECTORS", *tools.LINK_QUICKLY, "tested.c", "plain.o",
                   "main.o", "-lm", "-o", "program", cwd=folder)
    return tools.seed_reports(tools.must_run(folder / "program").stdout)


def main() -> int:
    parser = tools.seed_parser(__doc__, count=len(KINDS) * len(VARIANTS))
    tools.add_compiler_option(parser)
    options = parser.parse_args()
    options.tally = collections.Counter()
    groups = tools.seed_groups(options, PROGRAMS_IN_FILE, lambda seed: seed % len(VARIANTS))
    status = tools.check_seeds(groups, mismatches, options)
    tools.print_tally(options.tally)
    return status


if __name__ == "__main__":
    sys.exit(main())
