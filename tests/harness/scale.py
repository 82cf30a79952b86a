"""The benchmark's table of how adc's own time and memory grow with the size of a program."""
import os
import pathlib
import subprocess
import tempfile

import large
import tools

SIZES = [(large.STATEMENT_SHAPES, 20000, "statements"), (large.FUNCTION_SHAPES, 2000, "functions")]
COMMANDS = ["grad", "jvp", "hvp"]
GROWTH = 10
MOST_COST_GROWTH = 13


def measure(adc, command, source, flags):
    """Processor seconds, and MiB at the peak."""
    words = [adc, command, source, "-f", "f", "-o", source.with_name("out.c"), *flags]
    with subprocess.Popen(words) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise tools.Failure(f"adc {command} fails on {source.name}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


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
