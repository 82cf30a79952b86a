"""The benchmark's tables of how the costs of adc and of the C compiler grow with a program's size."""
import os
import pathlib
import shlex
import subprocess
import tempfile

import large
import tools

SIZES = [(large.STATEMENT_SHAPES, 20000, "statements"), (large.FUNCTION_SHAPES, 2000, "functions")]
COMMANDS = ["grad", "jvp", "hvp"]
GROWTH = 10
MOST_COST_GROWTH = 13
COMPILED_SIZES = [1000, 4000]


def cost_of(*words):
    """Processor seconds, and MiB at the peak."""
    with subprocess.Popen(words) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise tools.Failure(f"{shlex.join(map(str, words))} fails")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(adc, command, source, flags):
    return cost_of(adc, command, source, "-f", "f", "-o", source.with_name("out.c"), *flags)


def measure_growth(adc, command, shape, size, flags):
    """The seconds and MiB at that size, and each over what a program of a tenth the size takes."""
    costs = []
    with tempfile.TemporaryDirectory() as scratch:
        source = pathlib.Path(scratch) / f"{shape.__name__}.c"
        for part in (size // GROWTH, size):
            source.write_text(shape(part))
            costs.append(measure(adc, command, source, flags))
    small, full = costs
    return full, [cost / base for cost, base in zip(full, small)]


def print_table(adc, flags):
    steep = []
    for shapes, size, unit in SIZES:
        print(f"{f'{size} {unit}':16}" + "".join(f"{command:>8}{'':18}" for command in COMMANDS))
        print(f"{'':16}" + f"{'s':>8}{'ratio':>6}{'MiB':>6}{'ratio':>6}" * len(COMMANDS))
        for shape in shapes:
            line = f"{shape.__name__:16}"
            for command in COMMANDS:
                (seconds, mib), ratios = measure_growth(adc, command, shape, size, flags)
                line += f"{seconds:8.1f}{ratios[0]:6.1f}{mib:6.0f}{ratios[1]:6.1f}"
                if max(ratios) > MOST_COST_GROWTH:
                    steep.append(f"{command} of {shape.__name__}")
            print(line, flush=True)
    if steep:
        raise tools.Failure(f"{GROWTH} times the size costs over {MOST_COST_GROWTH} times as much: "
                            + ", ".join(steep))


def compiler_times(adc, text, flags):
    """GCC's processor seconds on a source, and on its gradient."""
    with tempfile.TemporaryDirectory() as scratch:
        source = pathlib.Path(scratch) / "source.c"
        source.write_text(text)
        measure(adc, "grad", source, flags)
        return [cost_of(tools.GCC, "-O2", "-c", path, "-o", path.with_suffix(".o"))[0]
                for path in (source, source.with_name("out.c"))]


def print_compiler_table(adc, flags):
    print(f"{'gcc -O2':16}" + "".join(f"{f'{size} statements':>24}" for size in COMPILED_SIZES))
    print(f"{'':16}" + f"{'f, s':>8}{'grad, s':>8}{'grad/f':>8}" * len(COMPILED_SIZES))
    for shape in large.STATEMENT_SHAPES:
        times = [compiler_times(adc, shape(size), flags) for size in COMPILED_SIZES]
        cells = [f"{function:8.1f}{gradient:8.1f}{gradient / function:8.1f}"
                 for function, gradient in times]
        print(f"{shape.__name__:16}" + "".join(cells), flush=True)
