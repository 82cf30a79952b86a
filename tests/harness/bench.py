#!/usr/bin/env python3
"""Prints what the gradient of each kernel and routine costs, as time over the function's and as
extra peak memory, and then what other derivatives cost.

Both are built with -O3 -march=native -fno-math-errno and run in turn on one thread, with malloc's
default settings, and the best time of each counts. A gradient that does not match finite differences
is marked `wrong`, and left out of the mean. The exit status is 1 if one of adc's is wrong or does
not build.
"""
import argparse
import pathlib
import shlex
import statistics
import sys
import tempfile
import time
import typing

import differences_table
import gpu_table
import intrinsics_table
import modes
import mpi
import rules_table
import scale
import sparse_table
import tools
from benchmarks import DRIVERS, KERNELS, ROUTINES, Benchmark

FLAGS = ["-O3", "-march=native", "-fno-math-errno"]
COMPILERS = [tools.GCC, tools.CLANG]
WIDTH = 26
FAILURE_LINES = 3  # Enzyme prints its whole module.
LEAST_THREAD_SHARE = 0.85
LEAST_BATCH_GAIN = 3
LEAST_GAIN_OVER_MPFR = 10
MOST_FLAT_COST = 1.2
MOST_COST_OVER_DGEMM = 1.5


class Cost(typing.NamedTuple):
    ratio: float
    extra_bytes: float
    argument_bytes: float


def print_row(name, adc_time, cells):
    line = f"{name:16}{adc_time:>7}" + "".join(f"{cell:{WIDTH}}" for cell in cells)
    print(line.rstrip(), flush=True)


def run_timer(benchmark, *command):
    """Gives the Cost that time.c finds, or "wrong"."""
    report = tools.must_run(*command, *benchmark.arguments(benchmark.integers()))
    function, gradient, extra_bytes, argument_bytes, is_right = map(float, report.stdout.split())
    return Cost(gradient / function, extra_bytes, argument_bytes) if is_right else "wrong"


def time_adc(benchmark, compiler, gradient, scratch):
    tools.must_run(compiler, *FLAGS, *benchmark.macros(), DRIVERS / "time.c",
                   *benchmark.sources(scratch), gradient, "-lm", "-o", scratch / "time")
    return run_timer(benchmark, scratch / "time")


def time_enzyme(benchmark, python):
    return run_timer(benchmark, python, tools.HARNESS / "enzyme_jit.py", benchmark.path)


def attempt(step, *arguments):
    try:
        return step(*arguments)
    except tools.Failure as failure:
        print(*str(failure).splitlines()[:FAILURE_LINES], sep="\n", file=sys.stderr)
        return "failed"


def cost_cell(cost, has_memory=True):
    if not isinstance(cost, Cost):
        return f"{cost:>8}"
    memory = f"{cost.extra_bytes / 2**20:8.1f}{cost.extra_bytes / cost.argument_bytes:8.1f}"
    return f"{cost.ratio:8.2f}{memory if has_memory else ''}"


def measure_costs(benchmark, options, enzyme, scratch):
    """Prints a row, and gives its costs: with each compiler, and then Enzyme's if that is wanted."""
    start = time.perf_counter()
    gradient = attempt(benchmark.differentiate, options.adc, "grad", scratch,
                       *shlex.split(options.adc_flags))
    seconds = time.perf_counter() - start
    ours = [attempt(time_adc, benchmark, compiler, gradient, scratch) if gradient != "failed"
            else "failed" for compiler in COMPILERS]
    theirs = [attempt(time_enzyme, benchmark, enzyme)] if enzyme else []
    # Python's own peak hides Enzyme's memory.
    print_row(benchmark.path.stem, f"{seconds:.2f}",
              [*map(cost_cell, ours), *(cost_cell(cost, has_memory=False) for cost in theirs)])
    return ours + theirs


def print_means(title, rows):
    """The geometric mean of each column, over the rows that are right throughout."""
    right = [[cost.ratio for cost in row] for row in rows
             if all(isinstance(cost, Cost) for cost in row)]
    print_row(title, f"{len(right)}/{len(rows)}",
              [f"{statistics.geometric_mean(column):8.2f}" for column in zip(*right)])
    return len(right)


def print_costs(chosen, options, enzyme=None):
    if not chosen:
        return
    titles = [pathlib.Path(name).name for name in COMPILERS] + (["Enzyme"] if enzyme else [])
    print_row("", "", [f"{title:>8}" for title in titles])
    print_row("", "adc s", [f"{'ratio':>8}{'+MiB':>8}{'factor':>8}"] * len(COMPILERS))
    rows = []
    for benchmark in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure_costs(benchmark, options, enzyme, pathlib.Path(scratch)))
    right = print_means("geometric mean", [row[:len(COMPILERS)] for row in rows])
    if enzyme:
        print_means("Enzyme is right", rows)
    if right < len(rows):
        raise tools.Failure("a gradient is wrong or does not build")


def chosen_benchmarks(options):
    return [Benchmark(path) for path in options.files or KERNELS + ROUTINES]


def chosen_kernels(options):
    return [benchmark for benchmark in chosen_benchmarks(options) if not benchmark.is_routine]


def chosen_routines(options):
    return [benchmark for benchmark in chosen_benchmarks(options) if benchmark.is_routine]


def print_batch(options):
    """How many times faster a batch of a branchy function is than a loop that calls it."""
    gains = []
    with tempfile.TemporaryDirectory() as scratch:
        source = DRIVERS / "branchy.c"
        batch, program = pathlib.Path(scratch) / "batch.c", pathlib.Path(scratch) / "time"
        tools.must_run(options.adc, "batch", source, "-o", batch)
        for compiler in COMPILERS:
            tools.must_run(compiler, *FLAGS, DRIVERS / "time_batch.c", source, batch, "-lm",
                           "-o", program)
            loop_seconds, batch_seconds = map(float, tools.must_run(program).stdout.split())
            gains.append(loop_seconds / batch_seconds)
    print_row("", "", [f"{pathlib.Path(name).name:>10}" for name in COMPILERS])
    print_row("loop / batch", "", [f"{gain:10.2f}" for gain in gains])
    if min(gains) < LEAST_BATCH_GAIN:
        raise tools.Failure(f"a batch is not {LEAST_BATCH_GAIN} times as fast as a loop")


def print_dgemm(options):
    """What the gradient of a matrix product costs, over three calls of OpenBLAS on one thread."""
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        source = tools.ROOT / "examples" / "routines" / "product.c"
        tools.must_run(options.adc, "grad", source, "-o", "grad.c", cwd=scratch)
        for compiler in COMPILERS:
            tools.must_run(compiler, *FLAGS, DRIVERS / "time_product.c", "grad.c", "-lopenblas", "-lm",
                           "-o", "time", cwd=scratch)
            report = tools.must_run("env", "OPENBLAS_NUM_THREADS=1", f"{scratch}/time")
            gradient_seconds, dgemm_seconds = map(float, report.stdout.split())
            ratios.append(gradient_seconds / dgemm_seconds)
    print_row("", "", [f"{pathlib.Path(name).name:>10}" for name in COMPILERS])
    print_row("grad / 3 dgemm", "", [f"{ratio:10.2f}" for ratio in ratios])
    if max(ratios) > MOST_COST_OVER_DGEMM:
        raise tools.Failure(f"a product's gradient costs over {MOST_COST_OVER_DGEMM} times OpenBLAS's")


def print_truncation(options):
    """The nanoseconds of an emulated operation, and how many times faster that is than MPFR: with
    new numbers for each call, as Enzyme has, and with numbers that are kept."""
    gains = []
    print_row("", "", [f"{pathlib.Path(name).name:>8}" for name in COMPILERS])
    print_row("format", "", [f"{'ns/op':>8}{'MPFR':>8}{'kept':>8}"] * len(COMPILERS))
    for name, digits, least_exponent in (("bf16", 8, -133), ("e4m3fn", 4, -9)):
        cells = []
        with tempfile.TemporaryDirectory() as scratch:
            narrow, program = pathlib.Path(scratch) / "truncated.c", pathlib.Path(scratch) / "time"
            tools.must_run(options.adc, "truncate", DRIVERS / "narrow.c", "--to", name,
                           "-o", narrow)
            for compiler in COMPILERS:
                tools.must_run(compiler, *FLAGS, f"-DDIGITS={digits}",
                               f"-DLEAST_EXPONENT={least_exponent}",
                               DRIVERS / "time_narrow.c", narrow, "-lmpfr", "-lm", "-o",
                               program)
                ours, fresh, kept = map(float, tools.must_run(program).stdout.split())
                gains.append(fresh / ours)
                cells.append(f"{ours:8.2f}{fresh / ours:8.1f}{kept / ours:8.1f}")
        print_row(name, "", cells)
    if min(gains) < LEAST_GAIN_OVER_MPFR:
        raise tools.Failure(f"emulation is not {LEAST_GAIN_OVER_MPFR} times as fast as MPFR")


def print_flat(options):
    """What a model's flat gradient costs, over the gradient of its log density written out."""
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        source = DRIVERS / "models.c"
        tools.must_run(options.adc, "trace", source, "--flat", "-o", "flat.c", cwd=scratch)
        tools.must_run(options.adc, "grad", source, "--wrt", "latents", "-o", "direct.c",
                       cwd=scratch)
        for compiler in COMPILERS:
            tools.must_run(compiler, *FLAGS, f"-I{tools.ROOT / 'include'}", "flat.c", "direct.c",
                           DRIVERS / "time_flat.c", "-lm", "-o", "time", cwd=scratch)
            for line in tools.must_run(pathlib.Path(scratch) / "time").stdout.splitlines():
                name, flat_seconds, direct_seconds = line.split()
                rows.setdefault(name, []).append(float(flat_seconds) / float(direct_seconds))
    print_row("flat / direct", "", [f"{pathlib.Path(name).name:>10}" for name in COMPILERS])
    for name, ratios in rows.items():
        print_row(name, "", [f"{ratio:10.2f}" for ratio in ratios])
    if max(map(max, rows.values())) > MOST_FLAT_COST:
        raise tools.Failure(f"a flat gradient costs over {MOST_FLAT_COST} times the direct one")


def print_threads(options):
    """How many times faster two threads are than one, for a function and for its gradient."""
    programs = [(tools.ROOT / "examples" / "nbody.c", 3000, 9000),
                (DRIVERS / "diffusion.c", 400, 160000)]
    shares = []
    print_row("", "", [f"{pathlib.Path(name).name:>8}" for name in COMPILERS])
    print_row("two threads", "", [f"{'f':>8}{'grad':>8}{'grad/f':>8}"] * len(COMPILERS))
    for source, *sizes in programs:
        cells = []
        with tempfile.TemporaryDirectory() as scratch:
            tools.must_run(options.adc, "grad", source, "-o", "grad.c", "--", "-fopenmp", cwd=scratch)
            for compiler in COMPILERS:
                tools.must_run(compiler, *FLAGS, "-fopenmp", DRIVERS / "time_threads.c",
                               source, "grad.c", "-lm", "-o", "time", cwd=scratch)
                times = list(map(float, tools.must_run(f"{scratch}/time", *sizes).stdout.split()))
                function, gradient = times[0] / times[1], times[2] / times[3]
                shares.append(gradient / function)
                cells.append(f"{function:8.2f}{gradient:8.2f}{shares[-1]:8.0%}")
        print_row(source.stem, "", cells)
    if min(shares) < LEAST_THREAD_SHARE:
        raise tools.Failure("a gradient gains too little from a second thread")


def print_python(options):
    """It runs in the environment that ./dev has given NumPy."""
    result = tools.run("env", f"ADC={options.adc}", tools.ROOT / "build/python/bin/python",
                       tools.HARNESS / "python_table.py")
    print(result.stdout, end="")
    if result.returncode != 0:
        raise tools.Failure(result.stderr or "the Python package misses a target")


TABLES = {
    "kernels": lambda options: print_costs(chosen_kernels(options), options, options.enzyme),
    "routines": lambda options: print_costs(chosen_routines(options), options),
    "dgemm": print_dgemm,
    "rules": lambda options: rules_table.print_table(options.adc, COMPILERS, FLAGS),
    "modes": lambda options: modes.print_table(options.adc, shlex.split(options.adc_flags),
                                               chosen_benchmarks(options), COMPILERS, FLAGS),
    "intrinsics": lambda options: intrinsics_table.print_table(options.adc, COMPILERS, FLAGS),
    "batch": print_batch,
    "threads": print_threads,
    "truncation": print_truncation,
    "flat": print_flat,
    "sparse": lambda options: sparse_table.print_table(options.adc, shlex.split(options.adc_flags),
                                                       COMPILERS, FLAGS),
    "python": print_python,
    "differences": lambda options: differences_table.print_table(
        options.adc, shlex.split(options.adc_flags), COMPILERS, FLAGS),
    "gpu": lambda options: gpu_table.print_for_bench(options.adc),
    "ranks": lambda options: mpi.print_table(options.adc, shlex.split(options.adc_flags), FLAGS),
    "compiler": lambda options: scale.print_compiler_table(options.adc,
                                                           shlex.split(options.adc_flags)),
    "scale": lambda options: scale.print_table(options.adc, shlex.split(options.adc_flags)),
}


def existing_file(text):
    if not pathlib.Path(text).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return tools.absolute_path(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="dev bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", nargs="*", type=existing_file,
                        help="default: examples/kernels and examples/routines")
    parser.add_argument("--table", action="append", choices=TABLES, help="default: all of them")
    parser.add_argument("--adc", type=existing_file, default=tools.ADC)
    parser.add_argument("--adc-flags", default="", metavar="FLAGS", help="as in --adc-flags=-O0")
    parser.add_argument("--enzyme", metavar="PYTHON",
                        help="add a column for Enzyme, given a Python that has enzyme-ad")
    return parser.parse_intermixed_args()


def main():
    options = parse_arguments()
    status = 0
    for name in options.table or TABLES:
        try:
            TABLES[name](options)
        except tools.Failure as failure:
            print(failure, file=sys.stderr)
            status = 1
        print()
    return status


if __name__ == "__main__":
    sys.exit(main())
