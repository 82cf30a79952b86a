"""The benchmark's table of how adc's own time and memory grow with the size of a program."""
import os
import pathlib
import subprocess
import tempfile

import large
import tools

SIZES = [(large.STATEMENT_SHAPES, 20000, "statements"), (large.FUNCTION_SHAPES, 2000, "functions")]
# The command, and the divisor of the size.
COLUMNS = [("grad", 10), ("grad", 1), ("jvp", 1), ("hvp", 1)]


def measure(adc, command, source, flags):
    """Processor seconds, and MiB at the peak."""
    words = [adc, command, source, "-f", "f", "-o", source.with_name("out.c"), *flags]
    with subprocess.Popen(words) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise tools.Failure(f"adc {command} fails on {source.name}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure_shape(adc, shape, size, flags):
    with tempfile.TemporaryDirectory() as scratch:
        source = pathlib.Path(scratch) / f"{shape.__name__}.c"
        for command, divisor in COLUMNS:
            source.write_text(shape(size // divisor))
            yield measure(adc, command, source, flags)


def print_table(adc, flags):
    for shapes, size, unit in SIZES:
        titles = [f"{command} {size // divisor}" for command, divisor in COLUMNS]
        print(f"{unit:16}" + "".join(f"{title:>16}" for title in titles))
        print(f"{'':16}" + f"{'s':>9}{'MiB':>7}" * len(COLUMNS))
        for shape in shapes:
            cells = [f"{seconds:9.1f}{mib:7.0f}"
                     for seconds, mib in measure_shape(adc, shape, size, flags)]
            print(f"{shape.__name__:16}" + "".join(cells), flush=True)
