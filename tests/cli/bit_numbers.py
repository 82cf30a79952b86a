"""A number that is taken for a float's bits, or the reverse, is refused however it travels."""
import platform
import unittest

from cli import CliTest

PRELUDE = """#include <math.h>
#include <string.h>
static float real(int i) { float x; memcpy(&x, &i, 4); return x; }
static int fixed(float x) { return (int)(12102203 * x) + 1064866805; }
int clamped(int);
"""
FILL = "int b[64]; for (int i = 0; i < n; i++) b[i] = fixed(x[i]);"
REFUSED = {
    "array": FILL + "return x[0] + real(b[n / 2]);",
    "copy": FILL + "float e[64]; memcpy(e, b, 4 * n); return x[0] + e[n / 2];",
    "call": "return x[0] + real(clamped(fixed(x[1])));",
    "loop": "float s = 0; for (int i = 0, k = 0; i < n; k = fixed(x[i++])) s += x[i] * real(k); return s;",
    "lrint": "return x[0] + real(lrintf(12102203 * x[1]) + 1064866805);",
    "bfloat": "return x[0] + real((int)(184.665f * x[1] + 16256) << 16);",
    "upper word": "union { double d; int w[2]; } u = {0}; u.w[1] = 1512775 * x[1] + 1072632447; return x[0] + u.d;",
    "power": "int i; memcpy(&i, x, 4); return x[1] + real(2.5f * (i - 1064866805) + 1064866805);",
    "power in a union": "union { double d; int w[2]; } u = {x[0]};"
                        "u.w[1] = 2.5 * (u.w[1] - 1072632447) + 1072632447; u.w[0] = 0; return x[1] + u.d;",
    "logarithm": "int b[64]; memcpy(b, x, 4 * n); return x[0] + b[n / 2] * 8.26e-8f;",
}
TAKEN = {
    "index in a float": "float p[64]; for (int i = 0; i < n; i++) p[i] = i & 1 ? real((int)floorf(x[i])) : x[i];"
                        "int k; memcpy(&k, &p[n - 1], 4); return p[n - 2] * x[k];",
    "union by turns": "union { int i; float f; } v[64];"
                      "for (int i = 0; i < n; i++) if (i & 1) v[i].i = x[i] * 10; else v[i].f = x[i];"
                      "return v[n - 1].i * v[n - 2].f;",
    "other member": "struct { int cell, seed; } s[64] = {0}; for (int i = 0; i < n; i++) s[i].cell = x[i];"
                    "return x[s[n / 2].cell] * real(s[n / 3].seed | 0x3F800000);",
}


class BitNumbers(CliTest):
    def write_function(self, body, header=""):
        self.write("f.c", f"{header}{PRELUDE}float f(int n, const float *x) {{ {body} }}\n")

    def is_refused(self):
        self.fails(1, r"f.c:\d+:\d+: error: .* bits as a number", "grad", "f.c", "-f", "f")

    def test_estimates_are_refused(self):
        for name, body in REFUSED.items():
            with self.subTest(name):
                self.write_function(body)
                self.is_refused()

    @unittest.skipUnless(platform.machine() == "x86_64", "the source is for x86")
    def test_an_intrinsic_with_no_rule_passes_the_number_on(self):
        self.write_function("__m128i k = _mm_adds_epi16(_mm_set1_epi32(fixed(x[1])), _mm_set1_epi32(n));"
                            "return x[0] + _mm_castsi128_ps(k)[0];", "#include <emmintrin.h>\n")
        self.is_refused()

    def test_integers_among_floats_are_taken(self):
        for name, body in TAKEN.items():
            with self.subTest(name):
                self.write_function(body)
                self.assertNotIn("bits as a number", self.succeeds("grad", "f.c", "-f", "f"))
