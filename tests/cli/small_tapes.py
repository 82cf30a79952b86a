"""Routines on their caller's matrices tape no more than a few copies of them, and stay right when
the arrays overlap."""
import tools
from cli import CliTest

SIGNATURE = "(int n, int ld, double *a, double *b, double *c)"

ROUTINES = {
    "product": "FOR(i, n) FOR(k, n) FOR(j, n) c[i * ld + j] += a[i * ld + k] * b[k * ld + j];",
    "lu": """FOR(p, n) for (int r = p + 1; r < n; r++) {
            a[r * ld + p] /= a[p * ld + p];
            for (int j = p + 1; j < n; j++) a[r * ld + j] -= a[r * ld + p] * a[p * ld + j];
        }""",
    "inverse": """FOR(p, n) {
            double scale = 1 / a[p * ld + p];
            a[p * ld + p] = 1;
            FOR(j, n) a[p * ld + j] *= scale;
            FOR(r, n) if (r != p) {
                double factor = a[r * ld + p];
                a[r * ld + p] = 0;
                FOR(j, n) a[r * ld + j] -= factor * a[p * ld + j];
            }
        }""",
    "cholesky": """FOR(j, n) for (int i = j; i < n; i++) {
            double rest = a[i + j * ld];
            FOR(k, j) rest -= a[i + k * ld] * a[j + k * ld];
            a[i + j * ld] = i == j ? sqrt(rest) : rest / a[j + j * ld];
        }""",
    "back_solve": """for (int i = n - 1; i >= 0; i--) FOR(j, n) {
            for (int k = i + 1; k < n; k++) b[i * ld + j] -= a[i * ld + k] * b[k * ld + j];
            b[i * ld + j] /= a[i * ld + i];
        }""",
    "overwritten_later": """multiply(n, ld, a, b, c);
        FOR(i, n) FOR(j, n) a[i * ld + j] = sin(c[i * ld + j]);
        multiply(n, ld, a, c, b);""",
    "triangle_overwritten": """FOR(i, n) FOR(j, i + 1) FOR(k, n)
            c[i * ld + j] += a[i * ld + k] * a[j * ld + k];
        FOR(i, n) FOR(j, n) a[i * ld + j] *= 0.5;""",
    "register_tile": """for (int t = 0; t + 16 <= n; t += 16) FOR(j, n) {
            double sums[16] = {0};
            FOR(k, n) FOR(i, 16) sums[i] += a[(t + i) * ld + k] * b[j * ld + k];
            FOR(i, 16) c[(t + i) * ld + j] = sums[i];
        }
        FOR(i, n) a[i * i % n] = b[i * i % n] = 0;""",
    "scattered": """FOR(i, n) FOR(j, n) {
            double sum = 0;
            FOR(k, n) sum += a[i * k % n * ld + k] * b[(k + j) % n * ld + i];
            c[i * ld + j] = sin(sum);
        }""",
}

PRELUDE = """#include <math.h>
#define FOR(i, n) for (int i = 0; i < (n); i++)
__attribute__((noinline)) static void multiply(int n, int ld, const double *x, const double *y,
                                               double *z) {
    FOR(i, n) FOR(j, n) z[i * ld + j] = 0;
    FOR(i, n) FOR(k, n) FOR(j, n) z[i * ld + j] += 0.01 * x[i * ld + k] * y[k * ld + j];
}
"""

MAIN = """#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static size_t taken;
#define ADC_MALLOC(size) (taken += (size), malloc(size))
#define ADC_FREE free
#include "g.c"

typedef void Routine(int, int, double *, double *, double *);
typedef void Gradient(int, int, double *, double *, double *, double *, double *, double *);
enum { N = 64, CELLS = 3 * N * (N + 3) };
static double start[CELLS], seed[CELLS], way[CELLS], x[CELLS], y[CELLS], d[CELLS];

static double along(Routine *f, int n, int ld, int b, int c, double t) {
    for (int i = 0; i < CELLS; i++) y[i] = start[i] + t * way[i];
    f(n, ld, y, y + b, y + c);
    double sum = 0;
    for (int i = 0; i < CELLS; i++) sum += seed[i] * y[i];
    return sum;
}

static int is_right(Routine *f, Gradient *g, int n, int ld, int b, int c) {
    for (int i = 0; i < CELLS; i++) {
        start[i] = 0.1 * sin(i * 1.7) + (i < n * ld && i % (ld + 1) == 0 ? 3 : 0);
        seed[i] = d[i] = cos(i * 0.9), way[i] = sin(i * 2.3), x[i] = start[i];
    }
    g(n, ld, x, d, x + b, d + b, x + c, d + c);
    double got = 0, want = (along(f, n, ld, b, c, 1e-6) - along(f, n, ld, b, c, -1e-6)) / 2e-6;
    for (int i = 0; i < CELLS; i++) got += d[i] * way[i];
    along(f, n, ld, b, c, 0);
    return memcmp(x, y, sizeof x) == 0 && (!isfinite(want) || fabs(got - want) < 1e-5 * (1 + fabs(want)));
}

static void try(const char *name, Routine *f, Gradient *g) {
    taken = 0;
    if (!is_right(f, g, N, N + 3, CELLS / 3, 2 * CELLS / 3) || taken > 5 * sizeof x)
        printf("%s apart: %zu bytes\\n", name, taken);
    int layouts[][4] = {{4, 4, 0, 0}, {4, 5, 1, 2}, {4, 3, 20, 40}, {4, 4, 15, 30}, {0, 4, 0, 0}};
    for (int k = 0; k < 5; k++)
        if (!is_right(f, g, layouts[k][0], layouts[k][1], layouts[k][2], layouts[k][3]))
            printf("%s in layout %d\\n", name, k);
}
"""


class SmallTapes(CliTest):
    def test_routines(self):
        source = PRELUDE + "".join(
            f"void {name}{SIGNATURE} {{\n{body}\n}}\n" for name, body in ROUTINES.items())
        calls = "".join(
            f'Routine {name}; try("{name}", {name}, {name}_grad);\n' for name in ROUTINES)
        self.write("f.c", source)
        self.write("main.c", MAIN + "int main(void) {\n" + calls + "}\n")
        self.succeeds("grad", "f.c", "--verify", "-o", "g.c")
        tools.must_run(tools.GCC, "-O1", "-fsanitize=address", "-DADC_SPARE_BYTES=0", "main.c", "f.c",
                       "-lm", "-o", "main", cwd=self.folder)
        self.assertEqual(tools.must_run(self.folder / "main").stdout, "")

    def prints(self, source, main, *words):
        self.write("f.c", PRELUDE + "#include <stdlib.h>\n" + source)
        self.succeeds("grad", "f.c", "-o", "g.c", *words)
        self.write("main.c", '#include <stdio.h>\n#include <stdlib.h>\n'
                   '#define ADC_MALLOC(size) ((size) < 1 << 20 ? malloc(size) : NULL)\n'
                   '#include "g.c"\n' + main)
        tools.must_run(tools.GCC, "-fsanitize=address", "main.c", "-lm", "-o", "main", cwd=self.folder)
        return tools.must_run(self.folder / "main").stdout

    def test_a_loop_that_is_not_reached_takes_no_memory(self):
        self.assertEqual(self.prints("""
            double f(int n, int m, int has_prior, double *x, double *prior) {
                double sum = 0;
                FOR(i, n) {
                    x[i] *= x[i];
                    if (has_prior) FOR(j, m) sum += prior[j] * x[i];
                }
                if (has_prior && n) FOR(j, m) prior[j] *= sum;
                return sum * sum;
            }""", """int main(void) {
                double x = 3, d_x = 1;
                f_grad(1, 1 << 30, 0, &x, &d_x, NULL, NULL);
                f_grad(0, 1 << 30, 1, NULL, NULL, NULL, NULL);
                printf("%g", d_x);
            }"""), "6")

    def test_no_store_is_undone_in_a_block_that_has_moved(self):
        self.assertEqual(self.prints("""
            #define STEPS FOR(t, n) FOR(i, n) { \\
                double sum = 0; FOR(j, n) sum += x[j] * x[j] * x[i]; out[i] = sum * sum; }
            __attribute__((noinline)) static void steps(int n, double *x, double *out) { STEPS }
            #define BODY(work) (int n, int in_place, double *x) { \\
                double *own = calloc(n, sizeof *own), *out = in_place ? x : own; \\
                work; \\
                double first = out[0]; \\
                own = realloc(own, 999); \\
                free(own); \\
                return first; }
            double here BODY(STEPS)
            double in_callee BODY(steps(n, x, out))
            """, """int main(void) {
                double x = 2, d_x[2] = {0};
                here_grad(1, 0, &x, d_x);
                in_callee_grad(1, 0, &x, d_x + 1);
                printf("%g %g", d_x[0], d_x[1]);
            }"""), "192 192")
