"""The table `intrinsics` of bench.py: what the derivatives of kernels that are written in AVX2 cost."""
import pathlib
import tempfile

import tools
from benchmarks import DRIVERS
from intrinsics import has_features

SOURCE = DRIVERS / "by_hand.c"
MOST_FUNCTIONS = 8
KERNELS = {"dot": "grad", "axpy": "vjp --wrt a --wrt x --wrt y", "product": "vjp --wrt a --wrt b --out c",
           "potential": "grad", "softmax": "vjp --wrt x --out y"}


def print_table(adc, compilers, flags):
    if not has_features("avx2", "fma"):
        print("skipped: this processor lacks AVX2")
        return
    columns = []
    with tempfile.TemporaryDirectory() as scratch:
        for name, words in KERNELS.items():
            tools.must_run(adc, *words.split(), SOURCE, "-f", name, "-o", f"{name}.c", "--header", f"{name}.h",
                           cwd=scratch)
        for compiler in compilers:
            tools.must_run(compiler, *flags, "-I.", DRIVERS / "time_by_hand.c", SOURCE,
                           *(f"{name}.c" for name in KERNELS), "-lm", "-o", "time", cwd=scratch)
            columns.append([float(word) for word in tools.must_run(f"{scratch}/time").stdout.split()])
    print(f"{'derivative / f':16}" + "".join(f"{pathlib.Path(name).name:>10}" for name in compilers))
    for name, *ratios in zip(KERNELS, *columns):
        print(f"{name:16}" + "".join(f"{ratio:10.2f}" for ratio in ratios))
    if max(map(max, columns)) > MOST_FUNCTIONS:
        raise tools.Failure(f"a derivative costs over {MOST_FUNCTIONS} functions")
