"""The table `rules` of bench.py: what gradients cost where a rule stands for a library or a solver."""
import pathlib
import tempfile
from typing import NamedTuple

import tools
from benchmarks import DRIVERS

EXAMPLES = tools.ROOT / "examples"


class Row(NamedTuple):
    source: pathlib.Path
    options: list  # For `adc grad`.
    driver: str  # It prints the seconds of the function and of the gradient, and the gradient's bytes.
    most_functions: float
    most_megabytes: float
    flags: tuple = ()  # For the compiler and the linker.


ROWS = {
    # The function's own matrix is the fourth of 8 MB.
    "Gaussian process": Row(EXAMPLES / "gaussian_process.c", ["--wrt", "theta"], "time_blas.c", 5, 24,
                            ("-llapacke", "-lopenblas")),
    "dgemm": Row(DRIVERS / "product_by_blas.c", [], "time_blas.c", 3.3, 1, ("-DPRODUCT", "-lopenblas")),
    "implicit": Row(EXAMPLES / "aquifer.c", ["-f", "misfit", "--wrt", "conductivity", "--scratch", "head",
                                             "--size", "head[n*n]"], "time_implicit.c", 3, 10),
}


def measure(adc, row, compiler, flags):
    """The gradient's time over the function's, and its megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        tools.must_run(adc, "grad", row.source, *row.options, "-o", "grad.c", cwd=scratch)
        tools.must_run(compiler, *flags, f"-I{tools.ROOT / 'include'}", DRIVERS / row.driver, row.source, "grad.c",
                       *row.flags, "-lm", "-o", "time", cwd=scratch)
        report = tools.must_run("env", "OPENBLAS_NUM_THREADS=1", f"{scratch}/time")
    function, gradient, extra_bytes = map(float, report.stdout.split())
    return gradient / function, extra_bytes / 1e6


def print_table(adc, compilers, flags):
    print(f"{'':16}" + "".join(f"{pathlib.Path(name).name:>20}" for name in compilers))
    print(f"{'rule':16}" + f"{'grad/f':>10}{'MB':>10}" * len(compilers))
    too_costly = []
    for name, row in ROWS.items():
        costs = [measure(adc, row, compiler, flags) for compiler in compilers]
        print(f"{name:16}" + "".join(f"{ratio:10.2f}{size:10.1f}" for ratio, size in costs), flush=True)
        if any(ratio > row.most_functions or size > row.most_megabytes for ratio, size in costs):
            too_costly.append(name)
    if too_costly:
        raise tools.Failure(f"these gradients cost more than they should: {', '.join(too_costly)}")
