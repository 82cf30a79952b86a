"""The test for overlap at entry: each version must be right, and arrays that only touch are apart."""

import math
import re

import tools
from cli import CliTest

# Each row is a body, and the elements of `a` and of `c` that its hull holds where n = 5 and m = 3.
# An element counts from the pointer on, whether or not the first ones are used.
ROUTINES = [
    ("FOR(i, n) FOR(k, m) FOR(j, m) c[i * m + j] += a[i * m + k] * b[k * m + j];", 15, 15),
    ("FOR(i, n) FOR(j, i) c[j * n + i] += a[i * n + j] * b[j];", 24, 20),
    ("FOR(i, n) for (int j = i + 1; j < n; j++) c[i] += a[j * n + i] * b[j];", 25, 5),
    ("FOR(i, n) c[2 * i] = sin(a[2 * i]) * b[i];", 9, 9),
    ("for (int i = n; i-- > 0;) c[n - 1 - i] = a[i - 1] * a[i + 1];", 7, 5),
    ("FOR(i, n) { if (i > 0) c[i] *= a[i - 1]; if (i + 1 < n) c[i] *= a[i + 1]; }", 5, 5),
    ("FOR(i, n) FOR(k, m) { int r = i + k - 1; if (r >= 0 && r < n) c[i] += a[r] * b[k]; }", 5, 5),
    ("FOR(i, n) c[i] = a[(i + 1) % n] * a[i == 0 ? n - 1 : i - 1];", 5, 5),
    ("FOR(i, n) { int r = i + m; c[i] = a[r < n ? r : n - 1] * b[i]; }", 5, 5),
    ("FOR(i, n) FOR(j, i + 1) c[i] += a[i * (i + 1) / 2 + j] * b[j];", 15, 5),
    ("for (const double *p = a; p < a + n; p++) *c++ = *p * *b++;", 5, 5),
    (("const double *in = a; FOR(t, m) { double *out = c + t * n;"
     " FOR(i, n) out[i] = in[i] + in[n - 1 - i] + b[i] * b[i]; in = out; }"), 5, 15),
    ("FOR(i, n) { const double *p = i % 2 ? a : b; c[i] = p[i] * p[i]; }", 5, 5),
    (("FOR(i, n) { int top = i; for (int j = i; j < n; j++) if (a[j] > a[top]) top = j;"
     " c[i] = a[top] * b[i]; }"), 5, 5),
    (("for (size_t i = 0; i < (size_t)n; i++) for (unsigned j = 0; j < (unsigned)m; j++)"
     " c[i] += a[i * m + j] * b[j];"), 15, 5),
    (("for (int t = 0; t < n; t += 4) for (int i = t; i < (t + 4 < n ? t + 4 : n); i++)"
     " FOR(j, m) c[i] += a[i * m + j] * b[j];"), 15, 5),
    (("for (int t = 0; t < (size_t)m; t++) { const double *in = t == 0 ? b : a + (t - 1) * (size_t)n;"
     " FOR(i, n) c[i] += in[i] * b[i]; }"), 10, 5),
    ("FOR(i, n) again(m, a + i * m, b, c + i * m);", 15, 15),
    ("int k = 0; FOR(i, n) FOR(j, i + 1) c[i] += a[k++] * b[j];", 15, 5),
    ("FOR(j, n) { for (int i = j; i < n; i++) c[i] += a[i - j] * b[j]; a += n - j; }", 15, 5),
    (("int k = n * (n + 1) / 2; for (int j = n - 1; j >= 0; j--)"
     " { k -= j + 1; FOR(i, j + 1) c[i] += a[k + i] * b[j]; }"), 15, 5),
    ("FOR(i, n) FOR(j, m) { if (b[j] > 9) break; c[i] += a[i * m + j] * b[j]; }", 15, 5),
    (("const double *rows[n + 1]; FOR(i, n) rows[i] = a + i * m;"
     " FOR(i, n) FOR(j, m) c[j] += rows[n - 1 - i][j] * b[j];"), 15, 3),
    # GCC 12 gets this one wrong if it may inline both versions.
    (("for (int i = 1; i < m; i += 2) for (int j = i; j < n; j += 2) { c[0] += sin(a[-1]) * b[2];"
     " c[2 * i] += sin(a[-1]) * b[2]; } double s = 0; FOR(i, n) s += exp(a[i]); c[1] = s;"), 6, 3),
    ("double s = 0; FOR(i, n) s += exp(a[i] * b[i]); *c = s; FOR(i, n) c[1] += a[i] * a[i];", 5, 2),
]

PRELUDE = """#include <math.h>
#include <stdlib.h>
#define FOR(i, n) for (int i = 0; i < (n); i++)
typedef struct { int n, m; double *a, *b, *c; } Job;
__attribute__((noinline)) static void again(int m, const double *x, const double *y, double *z) {
    FOR(j, m) z[j] = x[j] * y[j];
}
"""

# Slides `c` over `a` in one block, with `b` elsewhere or else equal to `a`. The tuned derivative
# must agree with that of -O0. Prints how often the version for overlapping arrays ran.
MAIN = """#include <math.h>
#include <stdio.h>
#include <string.h>
typedef struct { int n, m; double *a, *b, *c; } Job;
typedef void Derivative(PARAMETERS);
Derivative NAMES;
int overlapping;
enum { CELLS = 160, A = 90 };
static void run(Derivative *f, int n, int b, int c, double *x, double *d) {
    for (int i = 0; i < CELLS; i++) {
        x[i] = 0.3 + 0.1 * sin(i * i);
        d[i] = cos(i);
    }
    f(ARGUMENTS);
}
static int slide(Derivative *tuned, Derivative *plain, int n, int b) {
    for (int c = 50; c < 130; c++) {
        double x[CELLS], d[CELLS], y[CELLS], e[CELLS];
        run(tuned, n, b, c, x, d);
        run(plain, n, b, c, y, e);
        for (int i = 0; i < CELLS; i++)
            if (x[i] != y[i] || !(fabs(d[i] - e[i]) <= 1e-11 * (1 + fabs(e[i]))))
                return 1;
    }
    return 0;
}
int main(void) {
    Derivative *all[] = {NAMES};
    for (size_t i = 0; i < sizeof all / sizeof *all; i += 2) {
        int is_wrong = 0;
        for (int n = 0; n < 6; n++)
            is_wrong |= slide(all[i], all[i + 1], n, A);
        overlapping = 0;
        is_wrong |= slide(all[i], all[i + 1], 5, 0);
        printf("%d\\n", is_wrong ? -1 : overlapping);
    }
}
"""


class Overlapping(CliTest):
    def counted(self, *words):
        """Output in which each call of a version for overlapping arrays is counted."""
        source = self.succeeds(*words)
        return "extern int overlapping;\n" + re.sub(
            r"(?m)^( +|.* = )(\w+_overlapping)\(", r"\1(overlapping++, \2)(", source)

    def run_main(self, main, *sources):
        self.write("main.c", main)
        tools.must_run(tools.GCC, "-O1", "-ffp-contract=off", "main.c", *sources, "-lm", "-o", "main",
                       cwd=self.folder)
        return tools.must_run(self.folder / "main").stdout

    def slide(self, routines, definition, parameters, arguments, *words):
        for prefix in "fg":
            self.write(f"{prefix}.c", PRELUDE + "\n".join(
                definition % (f"{prefix}{i}", body) for i, (body, _, _) in enumerate(routines)))
        self.write("tuned.c", self.counted("vjp", "f.c", *words))
        self.succeeds("vjp", "g.c", "-O0", "-o", "plain.c")
        names = ", ".join(f"f{i}_vjp, g{i}_vjp" for i in range(len(routines)))
        main = MAIN.replace("PARAMETERS", parameters).replace("ARGUMENTS", arguments)
        counts = self.run_main(main.replace("NAMES", names), "tuned.c", "plain.c").split()
        self.assertEqual([(body, int(count)) for (body, _, _), count in zip(routines, counts)],
                         [(body, a + c - 1) for body, a, c in routines])

    def slide_parameters(self, routines, *words):
        self.slide(routines, "void %s(int n, int m, const double *a, const double *b, double *c) {%s}",
                   "int, int, const double *, double *, const double *, double *, double *, double *",
                   "n, 3, x + A, d + A, x + b, d + b, x + c, d + c", *words)

    def test_parameters(self):
        self.slide_parameters(ROUTINES)

    def test_members(self):
        routines = [(re.sub(r"\b([nmabc])\b", r"w->\1", body), a, c)
                    for body, a, c in [ROUTINES[i] for i in (0, 3, 5, 11, 16)]]
        self.slide(routines, "void %s(Job *w) {%s}", "Job *, Job *",
                   "&(Job){n, 3, x + A, x + b, x + c}, &(Job){0, 0, d + A, d + b, d + c}")

    def test_only_the_writes_have_a_hull(self):
        self.slide_parameters([(("FOR(i, n) FOR(j, m) c[i] += a[i * m + j] * a[j];"
                                " FOR(i, n) c[i] = c[i ^ 1] * b[0];"), 15, 5)])

    def test_a_member_that_the_first_call_allocates(self):
        self.slide([(("if (!w->c) w->c = malloc(w->n * sizeof *w->c);"
                     " FOR(i, w->n) FOR(j, w->m) w->c[i] = w->a[i * w->m + j] * w->b[j];"), 15, 5)],
                   "void %s(Job *w) {%s}", "Job *, Job *",
                   "&(Job){n, 3, x + A, x + b, x + c}, &(Job){0, 0, d + A, d + b, d + c}")

    def test_tables_of_rows(self):
        def table(cells, start):
            return f"(double *[]){{{', '.join(f'{cells} + {start} + {3 * i}' for i in (1, 0, 4, 2, 3))}}}"
        self.slide([("FOR(i, n) FOR(j, m) c[i][j] += a[n - 1 - i][j] * b[j];", 15, 15)],
                   "void %s(int n, int m, double **a, const double *b, double **c) {%s}",
                   "int, int, double **, double **, const double *, double *, double **, double **",
                   f"n, 3, {table('x', 'A')}, {table('d', 'A')}, x + b, d + b,"
                   f" {table('x', 'c')}, {table('d', 'c')}")

    def test_two_passes(self):
        self.write("f.c", PRELUDE + "void f(int n, int m, const double *a, const double *b, double *c) {"
                   + ROUTINES[0][0] + "}")
        self.write("tuned.c", self.counted("vjp", "f.c", "--split", "--keep-arguments"))
        self.assertEqual(self.run_main("""#include <stdio.h>
            #include "tuned.c"
            int overlapping;
            int main(void) {
                for (int c = 0; c < 3; c += 2) {
                    double x[3] = {2, 3, 4}, d[3] = {0};
                    void *tape;
                    f_vjp_forward(1, 1, x, d, x + 1, d + 1, x + c, d + c, &tape);
                    d[c] = 1;
                    f_vjp_reverse(tape);
                    f_vjp_free(tape);
                    printf("%g %g %g %d, ", x[c], d[0], d[1], overlapping);
                }
                f_vjp_free(NULL);
            }"""), "8 4 2 3, 10 3 2 3, ")

    def test_second_derivatives_by_members(self):
        self.write("f.c", PRELUDE + """double f(Job *w) {
                double sum = 0;
                FOR(i, w->n) FOR(j, w->n) { w->c[i] = w->a[i] * w->a[j]; sum += sin(w->a[i] * w->a[j]); }
                return sum;
            }""")
        self.write("tuned.c", self.counted("hvp", "f.c", "--wrt", "w->a"))
        tools.must_run(tools.GCC, "-Wrestrict", "-Werror", "-c", "tuned.c", cwd=self.folder)
        curvature, overlapping = self.run_main("""#include <stdio.h>
            #include "tuned.c"
            int overlapping;
            int main(void) {
                double x[2] = {0.5}, d = 0, v = 1, hv = 0;
                f_hvp(&(Job){1, 0, x, NULL, x + 1}, &d, &v, &hv);
                printf("%.17g %d", hv, overlapping);
            }""").split()
        self.assertAlmostEqual(float(curvature), 2 * math.cos(0.25) - math.sin(0.25))
        self.assertEqual(overlapping, "0")

    def test_a_last_store_needs_no_test(self):
        routines = [("double s = 0; FOR(i, n) s += exp(a[i ^ 1] * b[i]); *c = s;", 1, 0),
                    (("double s = 0, t = 0; FOR(i, n) { s += sin(a[i]); t += exp(a[i] * b[i]); }"
                     " c[0] = s / 3; c[1] = t; c[0] = s - t;"), 1, 0)]
        self.slide_parameters(routines)
        self.assertNotIn("adc_take", self.read("tuned.c"))

    def test_a_size_serves_for_a_hull(self):
        self.slide_parameters([("FOR(i, n) c[i] = a[i ^ n] * b[i];", 8, 5)],
                              "--size", "a[m + 5]")

    def test_a_size_for_many_arrays_is_no_hull(self):
        self.write("f.c", """typedef struct { double *u; } Part;
            typedef struct { int n, m; Part parts[2]; } Model;
            double f(Model *w, const int *at, const double *x) {
                double sum = w->parts[0].u[0];
                for (int i = 0; i < w->n; i++) sum += x[i] * x[i] * x[i];
                for (int j = 0; j < w->m; j++)
                    for (int i = 0; i < w->n; i++) w->parts[j].u[at[i]] = 7;
                return sum * sum;
            }""")
        self.succeeds("grad", "f.c", "--wrt", "x", "--size", "w->parts[].u[w->n]", "-o", "tuned.c")
        self.assertEqual(self.run_main("""#include <stdio.h>
            #include "tuned.c"
            int main(void) {
                double u = 1, x = 2, d_x = 0;
                f_grad(&(Model){1, 2, {{&u}, {&x}}}, &(int){0}, &x, &d_x);
                printf("%g", d_x);
            }"""), "216")

    def test_a_bound_that_overflows(self):
        self.write("f.c", """void f(long n, long ld, const double *a, double *c) {
            for (long i = 0; i < n; i++)
                if (i * i < 4 - i)
                    c[i] = a[i * ld] * a[0];
            }""")
        self.write("tuned.c", self.counted("vjp", "f.c"))
        self.assertEqual(self.run_main("""#include <stdio.h>
            void f_vjp(long, long, const double *, double *, double *, double *);
            int overlapping;
            int main(void) {
                double x[2] = {3}, d[2] = {1};
                f_vjp(1, 1L << 61, x, d, x, d);
                printf("%g %d", d[0], overlapping);
            }""", "tuned.c"), "6 1")

    def test_reads_only_what_the_function_does(self):
        self.write("f.c", """typedef struct { int n; double *gain; } Extra;
            typedef struct { int n; double *in, *out; Extra *extra; } Work;
            void f(Work *w, int k) {
                for (int i = 0; i < w->n; i++) {
                    w->out[i] = w->in[i] * w->in[i];
                    if (w->in[i] < 0)
                        w->out[i] += w->extra->gain[w->n / k];
                }
            }""")
        self.write("tuned.c", self.counted("vjp", "f.c"))
        self.assertEqual(self.run_main("""#include <stdio.h>
            typedef struct { int n; double *in, *out; void *extra; } Work;
            void f_vjp(Work *, Work *, int);
            int overlapping;
            int main(void) {
                double x = 3, y, d_x = 0, d_y = 1;
                f_vjp(&(Work){1, &x, &y}, &(Work){0, &d_x, &d_y}, 0);
                printf("%g", d_x);
            }""", "tuned.c"), "6")

    def test_structs_that_the_call_does_not_use(self):
        self.write("f.c", PRELUDE + "void f(int n, Job *w) { FOR(i, n) FOR(j, n) w->c[i] += w->a[i] * w->a[j]; }")
        self.write("tuned.c", self.counted("vjp", "f.c"))
        self.assertEqual(self.run_main("""#include <stdio.h>
            #include "tuned.c"
            int overlapping;
            int main(void) {
                Job *volatile absent = (Job *)64;
                f_vjp(0, absent, absent + 1);
                printf("%d", overlapping);
            }"""), "0")

    def test_members_behind_early_returns(self):
        nest = "FOR(i, n) FOR(j, n) out->c[i] += in->a[i] * in->a[j] * x;"
        starts = ["if (x < 0) return;",
                  "if (in->n != n || out->n != n) return; if (in->a[0] < 0) return;",
                  ("double *t = malloc(n * sizeof *t); if (!t) return; FOR(i, n) t[i] = x * i;"
                  " x = t[n / 2] + x; free(t);")]
        self.write("f.c", PRELUDE + "".join(
            f"void f{i}(int n, double x, Job *in, Job *out) {{ {start} {nest} }}\n"
            for i, start in enumerate(starts)))
        self.write("tuned.c", self.counted("vjp", "f.c"))
        self.assertEqual(self.run_main("""#include <stdio.h>
            #include "tuned.c"
            int overlapping;
            int main(void) {
                void (*all[])(int, double, double *, Job *, Job *, Job *, Job *) = {f0_vjp, f1_vjp, f2_vjp};
                for (int i = 0; i < 6; i++) {
                    double x[2] = {3}, d[2] = {0}, d_x = 0;
                    d[i % 2] = 1;
                    all[i / 2](1, 2, &d_x, &(Job){1, .a = x}, &(Job){.a = d},
                               &(Job){1, .c = x + i % 2}, &(Job){.c = d + i % 2});
                    printf("%g %g %d, ", d[0], d_x, overlapping);
                }
                f0_vjp(1, -1, &(double){0}, NULL, NULL, NULL, NULL);
            }"""), "13 9 1, 12 9 1, 13 9 2, 12 9 2, 13 9 3, 12 9 3, ")

    def test_a_loop_over_members_is_fused(self):
        for qualifier, count in ("", "w->n"), ("", "n"), ("restrict", "w->n"), ("restrict", "n"):
            self.write("f.c", PRELUDE + f"""
                typedef struct {{ int n; double *{qualifier} in, *{qualifier} out; }} Work;
                void f(Work *w, int n) {{ FOR(i, {count}) w->out[i] = sin(w->in[i]); }}""")
            remarks = self.run_adc("vjp", "f.c", "--explain").stderr
            self.assertIn("loop fused", remarks)
            self.assertNotIn("taped", remarks)
            self.assertEqual("tested for overlap" in remarks, not qualifier)

    def test_no_second_version_without_a_gain(self):
        for body in "FOR(i, n) c[i] = 2 * a[i];", "c[0] = a[0] * a[1];":
            self.write("f.c", PRELUDE + f"void f(int n, const double *a, double *c) {{ {body} }}")
            self.assertNotIn("_overlapping", self.succeeds("vjp", "f.c"))

    def test_two_names_for_one_array_without_shadows(self):
        self.write("f.c", """double f(int n, double p, double *out, const double *in) {
                for (int i = 0; i < n; i++)
                    out[i] = p * i;
                double sum = p;
                for (int i = 0; i < n; i++)
                    sum += in[i] * p;
                return sum;
            }""")
        self.succeeds("grad", "f.c", "--wrt", "p", "-o", "tuned.c")
        self.assertRegex(self.run_main("""#include <stdio.h>
            #include <stdlib.h>
            #define ADC_FAIL(message) (puts(message), exit(0))
            #include "tuned.c"
            int main(void) {
                double x[4] = {1, 2, 3, 4}, d_p = 0;
                f_grad(2, 5, &d_p, x, x + 2);
                printf("%g ", d_p);
                f_grad(2, 5, &d_p, x, x);
            }"""), "^8 f.c:1: out overlaps in, and they share no shadow")
