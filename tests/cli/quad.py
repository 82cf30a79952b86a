"""The functions of __float128, whose derivatives must have all of its digits."""
import platform
import unittest

import tools
from cli import CliTest

SOURCE = """#define _GNU_SOURCE
#include <{header}>
{real} f({real} x) {{ return sin{q}(x) * log10{q}(x) + tanh{q}(x) + 0.1Q * atan{q}(x * 1e10) * 1e10; }}
{real} slope({real} x) {{
    return cos{q}(x) * log10{q}(x) + sin{q}(x) / x / log{q}(10) + pow{q}(cosh{q}(x), -2) +
           0.1Q * 1e20 / (1 + x * x * 1e20);
}}
"""
MAIN = """__float128 f(__float128), slope(__float128), f_grad(__float128, __float128 *);
int main(void) {
    __float128 d = 0, value = f_grad(0.7Q, &d), error = d - slope(0.7Q);
    return value != f(0.7Q) || !(error * error < 1e-64Q);
}
"""


@unittest.skipUnless(platform.machine() == "x86_64", "only x86 has __float128")
class Quad(CliTest):
    def check_gradient(self, compiler, *libraries):
        self.succeeds("grad", "f.c", "-f", "f", "-o", "f_grad.c")
        self.write("main.c", MAIN)
        tools.must_run(compiler, *tools.WARNINGS, "-c", "f_grad.c", cwd=self.folder)
        tools.must_run(tools.GCC, "main.c", "f.c", "f_grad.o", *libraries, "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")

    def test_libquadmath(self):
        self.write("f.c", SOURCE.format(header="quadmath.h", real="__float128", q="q"))
        self.check_gradient(tools.CLANG, "-lquadmath")

    def test_the_c_library(self):
        self.write("f.c", SOURCE.format(header="math.h", real="_Float128", q="f128"))
        self.check_gradient(tools.GCC, "-lm")

    def test_complex_numbers_are_refused(self):
        self.write("z.c", "double f(double x) {\n    __float128 _Complex z = x;\n    return z * z;\n}\n")
        self.fails(1, r"z.c:2:\d+: error: .*not supported", "grad", "z.c", "-f", "f")
