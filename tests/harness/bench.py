#!/usr/bin/env python3
"""Prints what each kernel's gradient costs, as time over the function's and as peak memory, and
then what its other derivatives cost.

Both are built with -O3 -march=native -fno-math-errno and run in turn on one thread, and the best
time of each counts. A gradient that does not match finite differences is marked `wrong`, and left
out of the mean. The exit status is 1 if one of adc's is wrong or does not build.
"""
import argparse
import dataclasses
import pathlib
import shlex
import statistics
import sys
import tempfile
import time

import gpus
import kernels
import mpi
import scale
import tools

FLAGS = ["-O3", "-march=native", "-fno-math-errno"]
WIDTH = 26
FAILURE_LINES = 6  # Enzyme prints its whole module.
LEAST_THREAD_SHARE = 0.85
LEAST_BATCH_GAIN = 3
LEAST_GAIN_OVER_MPFR = 10
MOST_FLAT_COST = 1.2


@dataclasses.dataclass
class Column:
    title: str
    compiler: str
    plugin: pathlib.Path = None
    ratios: list = dataclasses.field(default_factory=list)

    def build(self, kernel, gradient, scratch):
        sources = [kernel, gradient]
        if self.plugin:
            sources = [scratch / "enzyme.o"]
            tools.must_run(self.compiler, *FLAGS, f"-fpass-plugin={self.plugin}",
                           "-Xclang", "-load", "-Xclang", self.plugin, "-include", kernel, "-c",
                           kernels.DRIVERS / "enzyme.c", "-o", sources[0])
        program = scratch / "time"
        tools.must_run(self.compiler, *FLAGS, kernels.DRIVERS / "time.c", *sources, "-lm", "-o",
                       program)
        return program

    def measure(self, kernel, gradient, scratch):
        try:
            program = self.build(kernel, gradient, scratch)
            report = tools.must_run(program, *kernels.sizes_of(kernel))
        except tools.Failure as failure:
            print(*str(failure).splitlines()[:FAILURE_LINES], sep="\n", file=sys.stderr)
            return f"{'failed':>10}"
        function_seconds, gradient_seconds, kib, is_right = map(float, report.stdout.split())
        ratio = gradient_seconds / function_seconds
        if is_right:
            self.ratios.append(ratio)
        return f"{ratio:10.2f}{kib / 1024:10.1f}{'' if is_right else ' wrong'}"

    def summary(self, count):
        mean = f"{statistics.geometric_mean(self.ratios):10.2f}" if self.ratios else f"{'-':>10}"
        return mean if len(self.ratios) == count else f"{mean} ({len(self.ratios)} of {count})"


def print_row(name, adc_time, cells):
    line = f"{name:16}{adc_time:>7}" + "".join(f"{cell:{WIDTH}}" for cell in cells)
    print(line.rstrip(), flush=True)


def measure_kernel(kernel, options, columns, scratch):
    gradient = scratch / "gradient.c"
    start = time.perf_counter()
    try:
        kernels.differentiate(options.adc, kernel, gradient, *shlex.split(options.adc_flags))
    except tools.Failure as failure:
        print(failure, file=sys.stderr)
    seconds = time.perf_counter() - start
    print_row(kernel.stem, f"{seconds:.2f}",
              [column.measure(kernel, gradient, scratch) for column in columns])


def measure_modes(kernel, options, compilers, scratch):
    """For each compiler: jvp over the function, width 8 over width 1, and hvp over the gradient."""
    flags = shlex.split(options.adc_flags)
    requests = [("grad",), ("jvp",), ("hvp",),
                ("jvp", "--width", "8", "--name", "objective_wide_jvp")]
    sources = [kernels.differentiate(options.adc, kernel, scratch / f"{number}.c", *flags, *words,
                                     command=command)
               for number, (command, *words) in enumerate(requests)]
    rows = []
    for compiler in compilers:
        tools.must_run(compiler, *FLAGS, kernels.DRIVERS / "time_modes.c", kernel, *sources, "-lm",
                       "-o", scratch / "time")
        report = tools.must_run(scratch / "time", *kernels.sizes_of(kernel))
        function, jvp, wide, gradient, hvp = map(float, report.stdout.split())
        rows.append([jvp / function, wide / jvp, hvp / gradient])
    return rows


def print_modes(chosen, options, compilers):
    def cells(rows):
        return ["".join(f"{ratio:8.2f}" for ratio in row) for row in rows]

    print_row("", "", [f"{pathlib.Path(name).name:>8}" for name in compilers])
    print_row("kernel", "", [f"{'jvp/f':>8}{'x8/jvp':>8}{'hvp/g':>8}"] * len(compilers))
    table = []
    for kernel in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            table.append(measure_modes(kernel, options, compilers, pathlib.Path(scratch)))
        print_row(kernel.stem, "", cells(table[-1]))
    print_row("geometric mean", "",
              cells([map(statistics.geometric_mean, zip(*rows)) for rows in zip(*table)]))


def existing_file(text):
    if not pathlib.Path(text).is_file():
        raise argparse.ArgumentTypeError(f"no such file: {text}")
    return tools.absolute_path(text)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="dev bench", description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernels", nargs="*", type=existing_file, help="default: examples/kernels")
    parser.add_argument("--table", action="append", choices=TABLES, help="default: all of them")
    parser.add_argument("--adc", type=existing_file, default=tools.ADC)
    parser.add_argument("--adc-flags", default="", metavar="FLAGS", help="as in --adc-flags=-O0")
    parser.add_argument("--enzyme", type=existing_file, metavar="PLUGIN",
                        help="add a column for Enzyme, given its ClangEnzyme-N.so")
    parser.add_argument("--enzyme-clang", default=tools.CLANG, metavar="CLANG",
                        help="the Clang that the plugin was built for (default: %(default)s)")
    return parser.parse_intermixed_args()


def print_gradients(chosen, options):
    ours = [Column(pathlib.Path(name).name, name) for name in (tools.GCC, tools.CLANG)]
    theirs = [Column("Enzyme", options.enzyme_clang, options.enzyme)] if options.enzyme else []
    columns = ours + theirs
    print_row("", "", [f"{column.title:>10}" for column in columns])
    print_row("kernel", "adc s", [f"{'ratio':>10}{'peak MiB':>10}"] * len(columns))
    for kernel in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            measure_kernel(kernel, options, columns, pathlib.Path(scratch))
    print_row("geometric mean", "", [column.summary(len(chosen)) for column in columns])
    if any(len(column.ratios) < len(chosen) for column in ours):
        raise tools.Failure("a gradient is wrong or does not build")


def print_batch(_kernels, options):
    """How many times faster a batch of a branchy function is than a loop that calls it."""
    compilers, gains = [tools.GCC, tools.CLANG], []
    with tempfile.TemporaryDirectory() as scratch:
        source = kernels.DRIVERS / "branchy.c"
        batch, program = pathlib.Path(scratch) / "batch.c", pathlib.Path(scratch) / "time"
        tools.must_run(options.adc, "batch", source, "-o", batch)
        for compiler in compilers:
            tools.must_run(compiler, *FLAGS, kernels.DRIVERS / "time_batch.c", source, batch, "-lm",
                           "-o", program)
            loop_seconds, batch_seconds = map(float, tools.must_run(program).stdout.split())
            gains.append(loop_seconds / batch_seconds)
    print_row("", "", [f"{pathlib.Path(name).name:>10}" for name in compilers])
    print_row("loop / batch", "", [f"{gain:10.2f}" for gain in gains])
    if min(gains) < LEAST_BATCH_GAIN:
        raise tools.Failure(f"a batch is not {LEAST_BATCH_GAIN} times as fast as a loop")


def print_truncation(_kernels, options):
    """The nanoseconds of an emulated operation, and how many times faster that is than MPFR: with
    new numbers for each call, as Enzyme has, and with numbers that are kept."""
    compilers, gains = [tools.GCC, tools.CLANG], []
    print_row("", "", [f"{pathlib.Path(name).name:>8}" for name in compilers])
    print_row("format", "", [f"{'ns/op':>8}{'MPFR':>8}{'kept':>8}"] * len(compilers))
    for name, digits, least_exponent in (("bf16", 8, -133), ("e4m3fn", 4, -9)):
        cells = []
        with tempfile.TemporaryDirectory() as scratch:
            narrow, program = pathlib.Path(scratch) / "truncated.c", pathlib.Path(scratch) / "time"
            tools.must_run(options.adc, "truncate", kernels.DRIVERS / "narrow.c", "--to", name,
                           "-o", narrow)
            for compiler in compilers:
                tools.must_run(compiler, *FLAGS, f"-DDIGITS={digits}",
                               f"-DLEAST_EXPONENT={least_exponent}",
                               kernels.DRIVERS / "time_narrow.c", narrow, "-lmpfr", "-lm", "-o",
                               program)
                ours, fresh, kept = map(float, tools.must_run(program).stdout.split())
                gains.append(fresh / ours)
                cells.append(f"{ours:8.2f}{fresh / ours:8.1f}{kept / ours:8.1f}")
        print_row(name, "", cells)
    if min(gains) < LEAST_GAIN_OVER_MPFR:
        raise tools.Failure(f"emulation is not {LEAST_GAIN_OVER_MPFR} times as fast as MPFR")


def print_flat(_kernels, options):
    """What a model's flat gradient costs, over the gradient of its log density written out."""
    compilers, rows = [tools.GCC, tools.CLANG], {}
    with tempfile.TemporaryDirectory() as scratch:
        source = kernels.DRIVERS / "models.c"
        tools.must_run(options.adc, "trace", source, "--flat", "-o", "flat.c", cwd=scratch)
        tools.must_run(options.adc, "grad", source, "--wrt", "latents", "-o", "direct.c",
                       cwd=scratch)
        for compiler in compilers:
            tools.must_run(compiler, *FLAGS, f"-I{tools.ROOT / 'include'}", "flat.c", "direct.c",
                           kernels.DRIVERS / "time_flat.c", "-lm", "-o", "time", cwd=scratch)
            for line in tools.must_run(pathlib.Path(scratch) / "time").stdout.splitlines():
                name, flat_seconds, direct_seconds = line.split()
                rows.setdefault(name, []).append(float(flat_seconds) / float(direct_seconds))
    print_row("flat / direct", "", [f"{pathlib.Path(name).name:>10}" for name in compilers])
    for name, ratios in rows.items():
        print_row(name, "", [f"{ratio:10.2f}" for ratio in ratios])
    if max(map(max, rows.values())) > MOST_FLAT_COST:
        raise tools.Failure(f"a flat gradient costs over {MOST_FLAT_COST} times the direct one")


def print_threads(_kernels, options):
    """How many times faster two threads are than one, for a function and for its gradient."""
    programs = [(tools.ROOT / "examples" / "nbody.c", 3000, 9000),
                (kernels.DRIVERS / "diffusion.c", 400, 160000)]
    compilers, shares = [tools.GCC, tools.CLANG], []
    print_row("", "", [f"{pathlib.Path(name).name:>8}" for name in compilers])
    print_row("two threads", "", [f"{'f':>8}{'grad':>8}{'grad/f':>8}"] * len(compilers))
    for source, *sizes in programs:
        cells = []
        with tempfile.TemporaryDirectory() as scratch:
            tools.must_run(options.adc, "grad", source, "-o", "grad.c", "--", "-fopenmp", cwd=scratch)
            for compiler in compilers:
                tools.must_run(compiler, *FLAGS, "-fopenmp", kernels.DRIVERS / "time_threads.c",
                               source, "grad.c", "-lm", "-o", "time", cwd=scratch)
                times = list(map(float, tools.must_run(f"{scratch}/time", *sizes).stdout.split()))
                function, gradient = times[0] / times[1], times[2] / times[3]
                shares.append(gradient / function)
                cells.append(f"{function:8.2f}{gradient:8.2f}{shares[-1]:8.0%}")
        print_row(source.stem, "", cells)
    if min(shares) < LEAST_THREAD_SHARE:
        raise tools.Failure("a gradient gains too little from a second thread")


TABLES = {
    "gradients": print_gradients,
    "modes": lambda chosen, options: print_modes(chosen, options, [tools.GCC, tools.CLANG]),
    "batch": print_batch,
    "threads": print_threads,
    "truncation": print_truncation,
    "flat": print_flat,
    "gpu": lambda _, options: gpus.print_table(options.adc),
    "ranks": lambda _, options: mpi.print_table(options.adc, shlex.split(options.adc_flags), FLAGS),
    "scale": lambda _, options: scale.print_table(options.adc, shlex.split(options.adc_flags)),
}


def main():
    options = parse_arguments()
    status = 0
    for name in options.table or TABLES:
        try:
            TABLES[name](options.kernels or kernels.KERNELS, options)
        except tools.Failure as failure:
            print(failure, file=sys.stderr)
            status = 1
        print()
    return status


if __name__ == "__main__":
    sys.exit(main())
