"""What the derivatives of vector intrinsics are made of, where values alone cannot tell."""
import platform
import unittest

import tools
from cli import CliTest

SELECTION = """#include <emmintrin.h>
void f(int n, const float *x, float *y) {
    for (int i = 0; i < n; i += 4) {
        __m128 v = _mm_loadu_ps(x + i), is_small = _mm_cmpnge_ps(v, _mm_set1_ps(1));
        __m128 square = _mm_add_ps(_mm_mul_ps(v, v), v);
        _mm_storeu_ps(y + i, _mm_or_ps(_mm_and_ps(is_small, square), _mm_andnot_ps(is_small, v)));
    }
}
"""


@unittest.skipUnless(platform.machine() == "x86_64", "the sources are for x86")
class Intrinsics(CliTest):
    def test_a_selection_by_a_mask_stays_in_vectors_and_unfused(self):
        self.write("f.c", SELECTION)
        self.succeeds("vjp", "f.c", "--wrt", "x", "--out", "y", "-o", "f_vjp.c")
        output = self.read("f_vjp.c")
        self.assertIn("*(float_x4 *)(d_x + i) +=", output)
        self.assertNotIn("pass a mask", output)
        self.write("lowered.c", self.succeeds("lower", "f.c"))
        code = tools.must_run(tools.CLANG, "-O1", "-mfma", "-S", "-o", "-", "lowered.c", cwd=self.folder).stdout
        self.assertNotIn("vfmadd", code)

    def test_a_mask_that_keeps_part_of_the_fraction(self):
        source = ("#include <emmintrin.h>\n{}long long kept = -1024;\ndouble f(double x) {{\n"
                  "    return _mm_and_pd(_mm_set1_pd(x), (__m128d)_mm_set1_epi64x(kept))[0];\n}}\n")
        self.write("known.c", source.format("static const "))
        self.fails(1, r"known.c:4:\d+: error: cannot differentiate a computation on the bits", "grad", "known.c",
                   "-f", "f")
        self.write("unknown.c", source.format(""))
        self.succeeds("grad", "unknown.c", "-o", "f_grad.c")
        self.write("main.c", "double f_grad(double, double *);\nint main(void) { f_grad(1.1, &(double){0}); }")
        tools.must_run(tools.GCC, "main.c", "unknown.c", "f_grad.c", "-lm", "-o", "main", cwd=self.folder)
        self.assertIn("unknown.c:4: only some bits of a float", tools.run(self.folder / "main").stderr)
