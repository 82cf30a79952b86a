"""Matrix products in tiles: what random/products does not reach."""

import tools
from cli import CliTest

# Eight rows at a time, as fast code has it.
UNROLLED = """
void multiply(int n, const float *restrict a, const float *restrict b, float *restrict c) {
    const int rows = 8;
    for (int top = 0; top < n; top += rows)
        for (int j = 0; j < n; j++) {
            float sums[rows];
            for (int i = 0; i < rows; i++) sums[i] = 0;
            for (int k = 0; k < n; k++)
                for (int i = 0; i < rows; i++) sums[i] += a[(top + i) * n + k] * b[k * n + j];
            for (int i = 0; i < rows; i++) c[(top + i) * n + j] = sums[i];
        }
}
"""

UNROLLED_MAIN = """enum { N = 72 };
void multiply_vjp(int, const float *, float *, const float *, float *, float *, float *);
static float a[N][N], d_a[N][N], b[N][N], d_b[N][N], c[N][N], d_c[N][N];
int main(void) {
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++) a[i][j] = i - j, b[i][j] = i + 2 * j, d_c[i][j] = i % 3 + j;
    multiply_vjp(N, *a, *d_a, *b, *d_b, *c, *d_c);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            for (int k = 0; k < N; k++) {
                c[i][j] -= a[i][k] * b[k][j];
                d_a[i][k] -= (i % 3 + j) * b[k][j];
                d_b[k][j] -= (i % 3 + j) * a[i][k];
            }
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            if (c[i][j] != 0 || d_a[i][j] != 0 || d_b[i][j] != 0) return 1;
}
"""

# The first column of the weights is infinite, so the seeds of its sums are zero.
INVERSES = """#include <math.h>
double inverses(int n, const double *a, const double *b) {
    double total = 0, weights[n * n];
    for (int i = 0; i < n * n; i++) weights[i] = b[i] > 0 ? INFINITY : 1;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double sum = 0;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * weights[k * n + j];
            total += exp(n - sum);
        }
    return total;
}
"""

INVERSES_MAIN = """enum { N = 16 };
double inverses_grad(int, const double *, double *, const double *);
static double a[N * N], d_a[N * N], b[N * N];
int main(void) {
    for (int i = 0; i < N * N; i++) a[i] = 1, b[i] = i % N ? 0 : 1000;
    if (inverses_grad(N, a, d_a, b) != N * (N - 1)) return 1;
    for (int i = 0; i < N * N; i++)
        if (d_a[i] != 1 - N) return 2;
}
"""


class Tiles(CliTest):
    def run_tiled(self, command, source, main, sizes, *words):
        self.write("f.c", source)
        self.write("main.c", main)
        self.succeeds(command, "f.c", "--verify", "-o", "out.c", *words)
        for size in sizes:
            tools.must_run(tools.GCC, *tools.WARNINGS, "-Wno-psabi", f"-DADC_VECTOR_BYTES={size}",
                           "-DADC_ALWAYS_VECTORS", "main.c", "out.c", "-lm", "-o", "main",
                           cwd=self.folder)
            tools.must_run(self.folder / "main")
        return self.read("out.c")

    def test_an_unrolled_product_is_tiled_and_can_be_read_again(self):
        output = self.run_tiled("vjp", UNROLLED, UNROLLED_MAIN, [32], "--vector-bytes", "32")
        self.assertEqual(output.count("adc_add_productf("), 1 + 3 * 8)
        self.succeeds("jvp", "out.c", "-O0", "-f", "multiply_vjp", "-o", "again.c")

    def test_a_zero_seed_absorbs_an_infinity_at_each_vector_size(self):
        output = self.run_tiled("grad", INVERSES, INVERSES_MAIN, [16, 64], "--wrt", "a")
        self.assertRegex(output, r"ADC_(ADD|SUBTRACT) \| ADC_GUARD")
