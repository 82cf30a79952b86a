"""Runs tests/kernels/time.c on a kernel and on Enzyme's gradient of it, for `./dev bench --enzyme`.

    python3 enzyme_jit.py KERNEL.c ARGUMENT...

It needs PyPI's enzyme-ad, which has Enzyme as a JIT for C++ inside JAX. So the kernel is compiled as
C++, and the driver is a shared library that calls through pointers, which the JIT's code sets.
"""
import ctypes
import pathlib
import re
import string
import sys
import tempfile

import jax
from enzyme_ad.jax import cpp_call

import tools
from benchmarks import DRIVERS

PROGRAM = string.Template("""
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define restrict __restrict__
struct AnyPointer {
    void *p;
    template <class T> __attribute__((always_inline)) operator T *() { return (T *)p; }
};
#define malloc(bytes) AnyPointer{malloc(bytes)}
#define calloc(count, size) AnyPointer{calloc(count, size)}
namespace kernel {
$kernel
}

extern "C" int enzyme_dup, enzyme_const, enzyme_primal_return, drive(int, const char **);
extern "C" void *objective, *benchmark_grad;
double __enzyme_autodiff(...);

// A wrapper that stored the value would have Enzyme split the kernel's sweeps, which costs it more.
static double gradient(int n, int m, int k, const double *x, double *d_x, const double *data) {
    return __enzyme_autodiff((void *)kernel::objective, enzyme_primal_return, enzyme_const, n,
                             enzyme_const, m, enzyme_const, k, enzyme_dup, x, d_x, enzyme_const,
                             data);
}

template <class Out, class In> void f(Out &status, const In &) {
    const char *words[] = {"time", $arguments};
    objective = (void *)kernel::objective;
    benchmark_grad = (void *)gradient;
    status[0] = drive(sizeof words / sizeof *words, words);
}
""")


def jit_flags():
    """What Clang's driver makes of -O3 -march=native -fno-math-errno, as the JIT has no driver."""
    plan = tools.must_run(tools.CLANG, "-march=native", "-###", "-xc", "-", input="").stderr
    search = tools.must_run(tools.CLANG, "-E", "-v", "-xc++", "-", input="").stderr
    return ("-O3", "-target-cpu", re.search(r'"-target-cpu" "(\S+)"', plan)[1], "-ffp-contract=on",
            "-vectorize-loops", "-vectorize-slp", "-funroll-loops", "-fgnuc-version=4.2.1", "-w",
            "-Wno-c++11-narrowing",
            *(f"-I{folder}" for folder in re.findall(r"^ (/\S+)$", search, re.MULTILINE)))


def load_driver():
    with tempfile.NamedTemporaryFile(suffix=".so") as library:
        tools.must_run(tools.GCC, "-O2", "-shared", "-fPIC", "-Dmain=drive",
                       "-Dobjective=(*objective)", "-Dbenchmark_grad=(*benchmark_grad)",
                       DRIVERS / "time.c", "-lm", "-o", library.name)
        ctypes.CDLL(library.name, ctypes.RTLD_GLOBAL)


def main(kernel, *arguments):
    load_driver()
    source = PROGRAM.substitute(kernel=re.sub(r"#include.*", "", pathlib.Path(kernel).read_text()),
                                arguments=", ".join(f'"{word}"' for word in arguments))
    shapes = [jax.core.ShapedArray([1], jax.numpy.float32)]
    run = jax.jit(lambda x: cpp_call(x, out_shapes=shapes, source=source, argv=jit_flags())[0])
    return int(run(jax.numpy.zeros(1))[0])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
