"""Times every command on the benchmarks, at a tiny size, the usual one and ten times its work.

tests/kernels/time_modes.c does the timing. Each figure is a command's time over that of its peer.
"""
from __future__ import annotations

import pathlib
import statistics
import sys
import tempfile
import typing

import tools
from benchmarks import DRIVERS

SUBJECT = DRIVERS / "subject.c"
SIZES = ("tiny", "usual", "large")
# By what `n` grows for ten times the work, where that is not 10.
SQUARE, CUBE = 10 ** (1 / 2), 10 ** (1 / 3)
GROWTH = {"attention": SQUARE, "cholesky": CUBE, "determinant": 10 / 9, "fft": 8,
          "lennard_jones": SQUARE, "lu": CUBE, "panel_lu": CUBE, "rank_update": SQUARE,
          "triangular_solve": SQUARE}


class Mode(typing.NamedTuple):
    title: str
    peer: str
    words: tuple[str, ...]


MODES = {
    "grad": Mode("grad/f", "function", ("grad",)),
    "jvp": Mode("jvp/f", "function", ("jvp",)),
    "wide_jvp": Mode("x8/jvp", "jvp", ("jvp", "--width", "8")),
    "jacobian": Mode("jac/x8", "wide_jvp", ("jacobian", "--direction", "forward")),
    "wide_vjp": Mode("x8/grad", "grad", ("vjp", "--width", "8")),
    "split": Mode("split/g", "grad", ("vjp", "--split")),
    "parallel": Mode("par/g", "grad", ("grad", "--parallel")),
    "expand": Mode("expand/g", "grad", ("expand",)),
    "hvp": Mode("hvp/g", "grad", ("hvp",)),
    "hessian": Mode("hess/hvp", "hvp", ("hessian",)),
    "batch": Mode("batch/f", "function", ("batch", "--uniform", "n,m,k")),
}


def options_for(benchmark, name):
    if name == "expand":
        return []
    options = ["-f", "objective", "--name", f"benchmark_{'subject_grad' if name == 'grad' else name}"]
    inputs = ["a", "b", "c"] if benchmark.is_routine else ["x"]
    if name != "batch":
        options += ["--wrt", ",".join(inputs)]
    if name in ("jacobian", "hessian"):
        lengths = benchmark.line("size")
        options += [f"--size={array}[{lengths[array].removesuffix(':dominant')}]" for array in inputs]
        options += ["--out", ",".join(inputs)] * benchmark.is_routine
    return options


def generate(adc, flags, benchmark, macros, scratch):
    """Gives the files of the commands that take the benchmark. A routine has no Hessian."""
    files = []
    for name, mode in MODES.items():
        if name == "hessian" and benchmark.is_routine:
            continue
        output = scratch / f"{name}.c"
        try:
            tools.must_run(adc, *mode.words, SUBJECT, *options_for(benchmark, name), *flags,
                           "-o", output, "--", *macros, *["-DEXPANDED"] * (name == "expand"))
            files.append(output)
        except tools.Failure as failure:
            print(*str(failure).splitlines()[:2], sep="\n", file=sys.stderr)
    return files


def integers_at(benchmark, size):
    integers = benchmark.integers(is_small=size == "tiny")
    if size == "large":
        integers["n"] = round(integers["n"] * GROWTH.get(benchmark.path.stem, 10))
    return integers


def build(compiler, cflags, files, macros, scratch):
    objects = []
    for source in [DRIVERS / "time_modes.c", SUBJECT, *files]:
        objects.append(scratch / f"{source.stem}.o")
        own = {"parallel": ["-fopenmp"], "expand": ["-DEXPANDED"]}.get(source.stem, [])
        tools.must_run(compiler, *cflags, *macros, *own, "-c", source, "-o", objects[-1])
    tools.must_run(compiler, "-fopenmp", *objects, "-lm", "-o", scratch / "time")
    return scratch / "time"


def ratios_at(program, benchmark, size):
    report = tools.must_run(program, *benchmark.arguments(integers_at(benchmark, size))).stdout
    times = {name: float(seconds) for name, seconds in map(str.split, report.splitlines())}
    return {name: times[name] / times[mode.peer] for name, mode in MODES.items()
            if name in times and mode.peer in times}


def print_row(name, compiler, size, cells):
    print(f"{name:18}{pathlib.Path(compiler).name:10}{size:6}", *(f"{cell:>8}" for cell in cells),
          flush=True)


def print_ratios(name, compiler, size, ratios):
    print_row(name, compiler, size, [f"{ratios[mode]:.2f}" if mode in ratios else "-" for mode in MODES])


def print_table(adc, flags, benchmarks, compilers, cflags):
    print_row("", "", "", [mode.title for mode in MODES.values()])
    rows = {(compiler, size): [] for compiler in compilers for size in SIZES}
    for benchmark in benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            macros = [f'-DBENCHMARK="{benchmark.path}"', *benchmark.macros()]
            files = generate(adc, flags, benchmark, macros, pathlib.Path(folder))
            for compiler in compilers:
                program = build(compiler, cflags, files, macros, pathlib.Path(folder))
                for size in SIZES:
                    rows[compiler, size].append(ratios_at(program, benchmark, size))
                    print_ratios(benchmark.path.stem, compiler, size, rows[compiler, size][-1])
    for (compiler, size), table in rows.items():
        means = {name: statistics.geometric_mean(row[name] for row in table if name in row)
                 for name in MODES if any(name in row for row in table)}
        print_ratios("geometric mean", compiler, size, means)
