"""Prints what the Python package costs, as a table of `./dev bench`. It needs NumPy and cffi."""

import os
import pathlib
import sys
import tempfile
import threading
import time
import timeit
import tracemalloc

import numpy

import tools
from loaded import VALLEY, adc

LOAD = """import adc, sys, time
start = time.perf_counter()
adc.load(sys.argv[1], "valley", wrt=["x"], sizes={"x": "n"})
print(time.perf_counter() - start)
"""


def microseconds_of_call(valley):
    """With two elements, the C function's own time is a few nanoseconds."""
    timer = timeit.Timer(
        "valley.value_and_grad(x, 100)", globals={"valley": valley, "x": numpy.ones(2)}
    )
    return min(timer.repeat(200, 1000)) * 1e3


def copies_of_large_array(valley):
    """The gradient itself is not counted."""
    x = numpy.ones(1 << 20)
    tracemalloc.start()
    valley.value_and_grad(x, 100)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / x.nbytes - 1


def longest_stall(valley):
    """How long another thread has to wait at a stretch, as a share of one long call."""
    caller = threading.Thread(target=valley.value_and_grad, args=(numpy.ones(1 << 25), 100))
    times = [time.perf_counter()]
    caller.start()
    while caller.is_alive():
        time.sleep(0.001)
        times.append(time.perf_counter())
    times.append(time.perf_counter())
    return numpy.diff(times).max() / (times[-1] - times[0])


def milliseconds_of_cached_load(source):
    """Each is in a new process."""
    return (
        min(float(tools.must_run(sys.executable, "-c", LOAD, source).stdout) for _ in range(5))
        * 1e3
    )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ADC_CACHE"] = scratch
        source = pathlib.Path(scratch, "valley.c")
        source.write_text(VALLEY)
        valley = adc.load(source, "valley", wrt=["x"], sizes={"x": "n"})
        rows = [
            ("value_and_grad, microseconds", microseconds_of_call(valley), 5),
            ("copies of a large array", copies_of_large_array(valley), 0.1),
            ("share of a call with the GIL", longest_stall(valley), 0.5),
            ("cached load, milliseconds", milliseconds_of_cached_load(source), 50),
        ]
    print(f"{'Python':30}{'':>8}{'at most':>10}")
    for name, figure, most in rows:
        print(f"{name:30}{figure:8.2f}{most:10g}")
    return any(figure > most for _, figure, most in rows)


if __name__ == "__main__":
    sys.exit(main())
