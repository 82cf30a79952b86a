#!/usr/bin/env python3
"""Runs MPI programs that call generated functions and check the results themselves.

A program is a file NAME_main.c with `// adc:` lines, as in programs.py. It is generated at -O2 for
Open MPI and run on 1, 2 and 4 ranks, and at -O0 for MPICH and run on 2. The ranks are processes of
this host that talk through shared memory.
"""
import dataclasses
import os
import pathlib
import shlex
import subprocess
import sys
import tempfile

import programs
import tools

DEADLOCK_SECONDS = 60
LEAST_SPEED_UP_SHARE = 0.85
ROUNDS = 5
EXAMPLE = tools.ROOT / "examples" / "mpi"


@dataclasses.dataclass
class Implementation:
    package: str  # As pkg-config knows it.
    launcher: str

    def flags(self, kind):
        return tools.must_run("pkg-config", kind, self.package).stdout.split()

    def run(self, ranks, program, **options):
        """Both launchers end the ranks themselves if time runs out."""
        environment = {**os.environ, "MPIEXEC_TIMEOUT": str(DEADLOCK_SECONDS),
                       "ASAN_OPTIONS": "detect_leaks=0", "UCX_TLS": "self,sm"}
        return tools.run(*self.launcher.split(), "-n", ranks, program, env=environment,
                         stdin=subprocess.DEVNULL, **options)

    def must_run(self, ranks, program, **options):
        result = self.run(ranks, program, **options)
        if result.returncode != 0:
            raise tools.Failure(tools.describe(result) + result.stdout)
        return result


OPEN_MPI = Implementation(
    "ompi-c",
    "mpirun.openmpi --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated "
    "--mca oob_tcp_if_include lo --mca pml ob1 --mca btl self,vader --mca osc sm "
    "--mca btl_vader_single_copy_mechanism none --mca mpi_yield_when_idle 1")
MPICH = Implementation("mpich", "mpirun.mpich -launcher fork -hosts localhost -iface lo")

EXACT = ["-std=gnu11", "-ffp-contract=off", "-DADC_ALWAYS_VECTORS"]
# MPICH spins while it waits, so it gets no more ranks than there are sure to be cores.
RUNS = [(OPEN_MPI, "-O2", [tools.GCC, *EXACT, "-fsanitize=address"], (1, 2, 4)),
        (MPICH, "-O0", [tools.CLANG, *EXACT], (2,))]


def link(implementation, compiler, folder, *sources):
    tools.must_run(*compiler, *tools.WARNINGS, *implementation.flags("--cflags"), *sources,
                   tools.HARNESS / "mpi_leaks.c", "-Wl,--wrap=malloc,--wrap=calloc,--wrap=free",
                   *implementation.flags("--libs"), "-lm", "-o", "program", cwd=folder)
    return folder / "program"


def check(test, adc, scratch):
    commands = [shlex.split(text) for key, text in tools.directives(test) if key == "adc"]
    for implementation, level, compiler, rank_counts in RUNS:
        folder = scratch / level.lstrip("-")
        programs.copy_program(test, commands, folder)
        for words in commands:
            programs.generate(adc, level, [*words, f"-I{test.parent}", "--",
                                           *implementation.flags("--cflags")], folder)
        program = link(implementation, compiler, folder, f"-I{test.parent}",
                       *sorted(folder.glob("*.c")))
        for ranks in rank_counts:
            implementation.must_run(ranks, program, cwd=folder)


def best_times(program):
    """Of the function and the gradient, on one rank and on two. Those take turns, so that a busy
    moment slows both."""
    runs = {1: [], 2: []}
    for ranks in list(runs) * ROUNDS:
        runs[ranks].append(map(float, OPEN_MPI.must_run(ranks, program).stdout.split()))
    return [list(map(min, zip(*times))) for times in runs.values()]


def print_table(adc, adc_flags, compiler_flags):
    """How much faster two ranks are than one, for the heat example and for its gradient."""
    print(f"{'2 ranks / 1':16}{'function':>10}{'gradient':>10}{'share':>10}{'g/f':>10}")
    shares = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = pathlib.Path(scratch)
        tools.must_run(adc, "grad", EXAMPLE / "heat.c", "-f", "misfit", "--wrt", "conductivity",
                       "-o", folder / "gradient.c", *adc_flags, *OPEN_MPI.flags("--cflags"))
        for compiler in (tools.GCC, tools.CLANG):
            program = link(OPEN_MPI, [compiler, *compiler_flags], folder, f"-I{EXAMPLE}",
                           tools.ROOT / "tests" / "mpi" / "time_heat.c", EXAMPLE / "heat.c",
                           "gradient.c")
            one, two = best_times(program)
            function, gradient = one[0] / two[0], one[1] / two[1]
            shares.append(gradient / function)
            print(f"{pathlib.Path(compiler).name:16}{function:10.2f}{gradient:10.2f}"
                  f"{shares[-1]:10.0%}{two[1] / two[0]:10.2f}", flush=True)
    if min(shares) < LEAST_SPEED_UP_SHARE:
        raise tools.Failure("a gradient gains too little from a second rank")


def main():
    options = tools.test_parser(__doc__).parse_intermixed_args()
    tests = options.tests or [*sorted((tools.ROOT / "tests" / "mpi").glob("*_main.c")),
                              *EXAMPLE.glob("*_main.c")]
    return tools.check_each(tests, lambda test, scratch: check(test, options.adc, scratch),
                            options.keep)


if __name__ == "__main__":
    sys.exit(main())
