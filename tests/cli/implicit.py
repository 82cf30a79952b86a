"""Implicit rules: a warm start, what goes to ADC_FAIL, and the options that are refused."""
import resource

import tools
from cli import CliTest

CHAIN = """#include <math.h>
static double pull(int n, const double *u, int i) { return (i ? u[i - 1] : 0) + (i + 1 < n ? u[i + 1] : 0); }
void forces(int n, const double *load, const double *u, double *r) {
    for (int i = 0; i < n; i++) r[i] = 3 * u[i] + 0.1 * sin(u[i]) - pull(n, u, i) - load[i];
}
void rest(int n, const double *load, double *u) {
    for (;;) {
        double worst = 0;
        for (int i = 0; i < n; i++) worst = fmax(worst, fabs(3 * u[i] + 0.1 * sin(u[i]) - pull(n, u, i) - load[i]));
        if (worst < 1e-13) return;
        for (int i = 0; i < n; i++) u[i] = (load[i] + pull(n, u, i) - 0.1 * sin(u[i])) / 3;
    }
}
double cost(int n, const double *load, double *u) { rest(n, load, u); return u[0] * u[0] + u[2]; }
"""
CHAIN_OPTIONS = ["chain.c", "-f", "cost", "--wrt", "load", "--scratch", "u", "--size", "u[n]"]

WARM_START = """#include <math.h>
double cost(int n, const double *load, double *u);
double cost_grad(int n, const double *load, double *d_load, double *u);
enum { N = 20000 };
static double load[N], d_load[N], u[N];
static double moved(int i, double step) { load[i] = cos(i) + step; return cost(N, load, u); }
int main(void) {
    for (int i = 0; i < N; i++) load[i] = cos(i);
    cost(N, load, u);
    cost_grad(N, load, d_load, u);
    for (int i = 0; i < 3; moved(i++, 0))
        if (!(fabs((moved(i, 1e-4) - moved(i, -1e-4)) / 2e-4 - d_load[i]) < 1e-7)) return 1;
}
"""

# Each solver gives what it is told to. The grid's cells form a ring, with links `reach` apart too.
TOLD = """
double excess(double unit, double square, double told, double x) { (void)told; return unit * (x * x - square); }
double root(double unit, double square, double told);
double offset(double p, double told, double x) { (void)told; return x * x * x + x - p; }
double zero(double p, double told);
void defect(int n, int reach, double leak, const double *b, const double *u, double *r) {
    for (int i = 0; i < n; i++)
        r[i] = (4 + leak) * u[i] - u[(i + 1) % n] - u[(i + n - 1) % n] - u[(i + reach) % n] - u[(i + n - reach) % n] - b[i];
}
void solve(int n, int reach, double leak, const double *b, double *u);
double scalar(double unit, double square, double told) { return root(unit, square, told); }
double near_zero(double p, double told) { return zero(p, told); }
double array(int n, int reach, double leak, const double *b, double *u) { solve(n, reach, leak, b, u); return u[0]; }
"""
TOLD_OPTIONS = ["told.c", "-f", "scalar", "-f", "near_zero", "-f", "array", "--wrt", "square,p,b", "--scratch", "u",
                "--size", "u[n]", "--rule", "implicit:root=excess", "--rule", "implicit:zero=offset",
                "--rule", "implicit:solve(u[n])=defect"]

TOLD_MAIN = """#include "grad.h"
#include "jvp.h"
#include <stdlib.h>
double root(double unit, double square, double told) { (void)unit, (void)square; return told; }
double zero(double p, double told) { (void)p; return told; }
void solve(int n, int reach, double leak, const double *b, double *u) { (void)n, (void)reach, (void)leak, (void)b, (void)u; }
int main(int count, char **words) {
    static double b[6000], d_b[6000], u[6000];
    double x = atof(words[2]), y = atof(words[3]), z = atof(words[4]), slope = 0;
    (void)count;
    for (int i = 0; i < 6000; i++) b[i] = y, u[i] = z, d_b[i] = i == 0;
    if (*words[1] == 's') scalar_grad(x, y, &slope, z);
    if (*words[1] == 'z') near_zero_grad(y, &slope, z);
    if (*words[1] == 'd') array_grad(10, 3, x, b, d_b, u);
    if (*words[1] == 'r') array_grad(200, 30, x, b, d_b, u);
    if (*words[1] == 'w') array_grad(6000, 1700, x, b, d_b, u);
    if (*words[1] == 'f') array_jvp(200, 30, x, b, d_b, u, &slope);
}
"""

# The root is two cells of an array. `other` and `shift` make the residual read more of that.
STRAY = """typedef struct { double *u; } Row;
void defect(const Row *row, const double *other, int shift, double a, double *r) {
    for (int i = 0; i < 2; i++) r[i] = 4 * row->u[i] + row->u[i + shift] + other[i] - 6 * a;
}
void solve(const Row *row, const double *other, int shift, double a) { (void)other, (void)shift, row->u[0] = row->u[1] = a; }
double f(double a, int start, int shift) {
    double cells[5] = {a, a, a, a, a};
    Row row = {cells + 1};
    solve(&row, cells + start, shift, a);
    return cells[1];
}
"""
STRAY_MAIN = """#include <math.h>
#include <stdlib.h>
double f_grad(double a, double *d_a, int start, int shift);
int main(int count, char **words) {
    double d_a = 0;
    f_grad(2, &d_a, atoi(words[1]), atoi(words[count - 1]));
    return !(fabs(d_a - 1) < 1e-14);
}
"""

# c[0] is 12 orders of magnitude below the rest, and the solver gets it wrong by a factor.
ACID = """void balance(double base, double factor, const double *c, double *r) {
    (void)factor, r[0] = c[0] * c[1] / 1e-14 - 1;
    for (int i = 1; i < 12; i++) r[i] = c[i] - base;
}
void mix(double base, double factor, double *c) { for (int i = 0; i < 12; i++) c[i] = i ? base : factor * 1e-14 / base; }
double protons(double base, double factor) { double c[12] = {0}; mix(base, factor, c); return c[0]; }
"""
ACID_MAIN = """#include <math.h>
#include <stdlib.h>
double protons_grad(double base, double *d_base, double factor);
int main(int count, char **words) {
    double slope = 0;
    protons_grad(0.1, &slope, atof(words[count - 1]));
    return !(fabs(slope / -1e-12 - 1) < 1e-12);
}
"""


class Implicit(CliTest):
    def setUp(self):
        super().setUp()
        self.write("chain.c", CHAIN)

    def build(self, *sources):
        tools.must_run(tools.GCC, *tools.WARNINGS, *sources, "-lm", "-o", "program", cwd=self.folder)
        return self.folder / "program"

    def test_warm_start_of_many_unknowns(self):
        self.write("main.c", WARM_START)
        self.succeeds("grad", *CHAIN_OPTIONS, "--rule", "implicit:rest(u[n])=forces", "-o", "grad.c")
        tools.must_run(self.build("main.c", "chain.c", "grad.c"),
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (50 << 20, 50 << 20)))

    def test_memory_of_many_small_systems(self):
        self.write("steps.c", """
            void defect(double k, double old, double *u, double *r) { *r = *u * (1 + k * *u) - old; }
            void step(double k, double old, double *u) { for (int i = 0; i < 5; i++) *u = old / (1 + k * *u); }
            double f(double k) { double u = 1; for (int t = 0; t < 50000; t++) step(k / 50000, u, &u); return u; }""")
        self.write("main.c", """double f_grad(double k, double *d_k);
            int main(void) { double d_k = 0; f_grad(1, &d_k); return !(d_k > -0.25001 && d_k < -0.24999); }""")
        self.succeeds("grad", "steps.c", "-f", "f", "--rule", "implicit:step(u[1])=defect", "-o", "grad.c")
        tools.must_run(self.build("main.c", "steps.c", "grad.c"),
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (60 << 20, 60 << 20)))

    def test_warning_names_the_rule(self):
        self.write("newton.c", """#include <math.h>
            double f(double a) { double x = 1; while (fabs(x * x - a) > 1e-12) x = (x + a / x) / 2; return x; }""")
        self.assertIn("--rule implicit:SOLVER=RESIDUAL", self.run_adc("grad", "newton.c").stderr)

    def test_what_fails_at_run_time(self):
        self.write("told.c", TOLD)
        self.write("main.c", TOLD_MAIN)
        for command in ("grad", "jvp"):
            self.succeeds(command, *TOLD_OPTIONS, "-o", f"{command}.c", "--header", f"{command}.h")
        program = self.build("-O1", "main.c", "told.c", "grad.c", "jvp.c")
        no_root, singular = "the result of '\\w+' is no root", "singular"
        runs = {"scalar 1e30 4e20 2.0001e10": None, "scalar 1e-30 4e-40 2.0001e-20": None,
                "scalar 1e30 4e20 2.001e10": no_root, "scalar 1e-30 4e-40 2.001e-20": no_root,
                "wide 0 0 1": "does not converge", "scalar 1 4 nan": no_root, "scalar 1 0 0": singular,
                "zero 0 0 1e-9": None, "zero 0 1e-16 0": None, "zero 0 0 1e-6": no_root, "zero 0 1e-3 0": no_root}
        for way in ("dense", "reverse", "forward"):
            runs |= {f"{way} 0.5 1e-9 2.0001e-9": None, f"{way} 0.5 1e-9 2.001e-9": no_root, f"{way} 0.5 1 0": no_root,
                     f"{way} 0.5 0 0": None, f"{way} 0.5 0 1e-12": None, f"{way} 0 0 1": singular}
        for words, cause in runs.items():
            with self.subTest(words):
                result = tools.run(program, *words.split())
                self.assertEqual(result.returncode != 0, bool(cause), result.stderr)
                self.assertRegex(result.stderr, f"^adc: told.c:\\d+: .*{cause}" if cause else "^$")

    def test_other_outputs_of_a_solver(self):
        start = """typedef struct { double a, error, twice, u[1], work[1]; } Model;
            void defect(Model *m, double *more, double *r) { (void)more, r[0] = m->u[0] - m->a; }
            static void put(double *to, double x) { for (int i = 0; i < 9; i++) *to = x; }
            double solve(Model *m, double *more);
            extern double left;
            double kept;
            double f(double a) { Model m = {.a = a}; double more = 0, given = solve(&m, &more); (void)given; return m.u[0] * USED; }
            """
        body = """double solve(Model *m, double *more) {
            put(m->work, m->a), put(&m->twice, 2 * m->a), put(m->u, *m->work), m->error = 0;
            return *more = 3 * m->a; }"""
        options = ["more.c", "-f", "f", "--rule", "implicit:solve(m->u[1])=defect"]
        for used, has_body, message in (("more", True, "writes 'more'"), ("more", False, "may write 'more'"),
                                        ("m.twice", True, "writes the member 'twice' of 'm'"),
                                        ("m.twice", False, "may write the member 'twice' of 'm'"),
                                        ("left", False, "may write 'left'"),
                                        ("kept", False, "may write 'kept'"),
                                        ("given", True, "returns a floating value")):
            with self.subTest(message):
                self.write("more.c", start + body * has_body)
                self.fails(1, rf"more.c:\d+:\d+: error: 'solve' {message}", "grad", *options, f"-DUSED={used}")
        self.write("more.c", start)
        self.succeeds("grad", *options, "-DUSED=m.a", "-o", "grad.c")
        self.write("more.c", start + body)
        self.succeeds("grad", *options, "-DUSED=(m.error < 1 ? m.a : 0)", "-o", "grad.c")
        self.write("main.c", """double f_grad(double a, double *d_a);
            int main(void) { double d_a = 0; f_grad(3, &d_a); return d_a != 6; }""")
        tools.must_run(self.build("-DUSED=1", "main.c", "more.c", "grad.c"))

    def test_outputs_next_to_the_root(self):
        self.write("next.c", """#include <string.h>
            void defect(int n, double a, double *u, double *work, double *more, double *r) {
                (void)more;
                for (int i = 0; i < n; i++) work[i] = u[i] * a, r[i] = u[i] - a;
            }
            static void put(int n, double *to, double x) { for (int i = 0; i < n; i++) to[i] = x; }
            void solve(int n, double a, double *u, double *work, double *more) {
                double r[4];
                put(n, u, a), defect(n, a, u, work, more, r);
                for (int i = 0; i <= n; i++) if (i > 0) u[i - 1] = a;
                EXTRA;
            }
            double f(int n, double a) {
                double cells[9] = {0}, work[9] = {0};
                solve(LENGTH, a, cells + 1, work, cells + 8);
                return cells[0] + cells[1] + cells[n + 1] + cells[8] + work[0] + work[n];
            }""")
        options = ["next.c", "-f", "f", "--rule", "implicit:solve(u[n])=defect", "--size", "work[n]", "--size", "more[1]"]
        outside = "writes a cell outside the length of its root"
        for extra, length, message in (("u[n] = a * a", "n", outside), ("u[-1] = a * a", "n", outside),
                                       ("put(n + 1, u, a)", "n", outside), ("u[2] = a * a", "2", outside),
                                       ("memcpy(u + n, u, n * sizeof *u)", "n", outside),
                                       ("*more = a * a", "n", "writes its root's array through a second pointer"),
                                       ("work[n] = a * a", "n", "writes 'work'")):
            with self.subTest(extra):
                self.fails(1, rf"next.c:\d+:\d+: error: 'solve' {message}", "grad", *options, f"-DEXTRA={extra}",
                           f"-DLENGTH={length}")
        harmless = ["-DEXTRA=if (n > 2) u[2] = a", "-DLENGTH=2"]
        self.succeeds("grad", *options, *harmless, "-o", "grad.c")
        self.write("main.c", """double f_grad(int n, double a, double *d_a);
            int main(void) { double d_a = 0; f_grad(2, 3, &d_a); return d_a != 7; }""")
        tools.must_run(self.build(*harmless, "main.c", "next.c", "grad.c"))

    def test_output_next_to_a_root_that_is_a_member(self):
        self.write("model.c", """typedef struct { int n; double k, *u; } Model;
            void defect(Model *m, double *r) { for (int i = 0; i < m->n; i++) r[i] = m->u[i] - m->k; }
            void solve(Model *m) { for (int i = 0; i <= m->n; i++) m->u[i] = m->k; }
            double f(double k) { double u[3] = {0}; solve(&(Model){2, k, u}); return u[2]; }""")
        self.fails(1, "model.c:3:.* outside the length of its root", "jvp", "model.c", "-f", "f",
                   "--rule", "implicit:solve(m->u[m->n])=defect")

    def test_residual_that_counts_its_calls(self):
        self.write("count.c", """typedef struct { int calls; } Tally;
            typedef struct { double a, total; Tally *tally; } Model;
            int all_calls;
            void defect(void *data, double *u, double *r) { Model *m = data; COUNT; *r = 2 * *u - m->a; }
            void solve(void *data, double *u) { for (int i = 0; i < 3; i++) { double r; defect(data, u, &r), *u -= r / 2; } }
            double f(double a) {
                Tally tally = {0};
                Model m = {a, 0, &tally};
                double u = all_calls = 0;
                solve(&m, &u);
                return u * (tally.calls + all_calls + m.total);
            }""")
        options = ["count.c", "-f", "f", "--rule", "implicit:solve(u[1])=defect", "--as", "data=Model"]
        for count in ("m->total += *u", "if (m->tally) m->tally->calls++"):
            with self.subTest(count):
                self.fails(1, r"count.c:4:\d+: error: .* would repeat this update", "grad", *options, f"-DCOUNT={count}")
        count = "-DCOUNT=m->tally->calls++; if (m->a > 0) all_calls += 2"
        self.succeeds("grad", *options, count, "-o", "grad.c")
        self.write("main.c", """double f_grad(double a, double *d_a);
            extern int all_calls;
            int main(void) { double d_a = 0; return f_grad(4, &d_a) != 18 || d_a != 4.5 || all_calls != 6; }""")
        tools.must_run(self.build(count, "main.c", "count.c", "grad.c"))

    def test_failed_solve_that_is_tried_again(self):
        self.write("retry.c", """void defect(double a, double h, double *u, double *r) { *r = *u - a * h; }
            int attempt(double a, double h, double *u) { *u = h > 0.5 ? 1e9 : a * h; return h > 0.5; }
            void keep(double a, double h, double *u) { (void)a, (void)h, (void)u; }
            double f(double a) { double h = 1, u = 0; while (attempt(a, h, &u)) h /= 2; keep(a, h, &u); return u; }""")
        self.write("main.c", """double f_jvp(double a, double d_a, double *d_return);
            int main(void) { double slope = 0; f_jvp(3, 1, &slope); return slope != 0.5; }""")
        self.succeeds("jvp", "retry.c", "-f", "f", "--rule", "implicit:attempt(u[1])=defect", "-o", "jvp.c")
        self.assertRegex(tools.run(self.build("main.c", "retry.c", "jvp.c")).stderr, "is no root")
        self.succeeds("jvp", "retry.c", "-f", "f", "--rule", "implicit:keep(u[1])=defect", "--const", "attempt", "-o", "jvp.c")
        tools.must_run(self.build("main.c", "retry.c", "jvp.c"))

    def test_solver_with_a_workspace_behind_the_entrys_struct(self):
        self.write("model.c", """typedef struct { double k, error, *u, *work; } Model;
            void defect(Model *m, double *r) { *r = 4 * *m->u - m->k; }
            void solve(Model *m) { defect(m, m->work), *m->u -= *m->work / 4, m->error = *m->work; }
            double f(Model *m) { solve(m); return *m->u; }""")
        options = ["model.c", "-f", "f", "--wrt", "m->k", "--rule", "implicit:solve(m->u[1])=defect"]
        self.fails(1, "writes the member 'error'", "jvp", *options, "--out", "m->error")
        self.succeeds("grad", *options, "-o", "grad.c")
        self.write("main.c", """#include "model.c"
            double f_grad(Model *m, double *d_k);
            int main(void) { double u = 0, work, d_k = 0; f_grad(&(Model){1, 0, &u, &work}, &d_k); return d_k != 0.25; }""")
        tools.must_run(self.build("main.c", "grad.c"))

    def test_hessian_by_members_that_may_overlap(self):
        self.write("model.c", """typedef struct { int n; double *b, *u, *work, *weight; } Model;
            void defect(Model *m, double *r) { for (int i = 0; i < m->n; i++) r[i] = m->u[i] * m->b[i] - 1; }
            void solve(Model *m) { for (int i = 0; i < m->n; i++) m->work[i] = 1 / m->b[i], m->u[i] = m->work[i]; }
            double f(Model *m) { solve(m); return *m->u * *m->weight; }""")
        self.succeeds("hessian", "model.c", "-f", "f", "--wrt", "m->b", "--rule", "implicit:solve(m->u[m->n])=defect",
                      *(f"--size=m->{name}[m->n]" for name in ("b", "u", "work")), "-o", "second.c")
        self.write("main.c", """#include "model.c"
            double f_hessian(Model *m, double *gradient, double *hessian);
            int main(void) {
                double b = 2, u = 0, work, weight = 4, gradient = 0, hessian;
                f_hessian(&(Model){1, &b, &u, &work, &weight}, &gradient, &hessian);
                return gradient != -1 || hessian != 1;
            }""")
        tools.must_run(self.build("main.c", "second.c"))

    def test_residual_that_strays_from_its_root(self):
        self.write("stray.c", STRAY)
        self.write("main.c", STRAY_MAIN)
        self.succeeds("grad", "stray.c", "-f", "f", "--rule", "implicit:solve(row->u[2])=defect", "-o", "grad.c")
        program = self.build("main.c", "stray.c", "grad.c")
        tools.must_run(program, "3", "0")
        for words in (("1", "0"), ("3", "1"), ("3", "-1")):
            with self.subTest(words):
                self.assertRegex(tools.run(program, *words).stderr, "second pointer, or beyond its length")

    def test_trace_species_is_judged_by_itself(self):
        self.write("acid.c", ACID)
        self.write("main.c", ACID_MAIN)
        self.succeeds("grad", "acid.c", "-f", "protons", "--wrt", "base", "--rule", "implicit:mix(c[12])=balance",
                      "-o", "grad.c")
        program = self.build("main.c", "acid.c", "grad.c")
        tools.must_run(program, "1")
        self.assertRegex(tools.run(program, "1.5").stderr, "is no root")

    def test_sparse_matrices(self):
        self.write("pairs.c", """#include <math.h>
            static double excess(double a, double b, double y) { return y * y * y + y * (1 + b * b) - a; }
            static double root(double a, double b) {
                double y = -8;
                for (double step = 8; step > 1e-17; step /= 2) y += excess(a, b, y + step) < 0 ? step : 0;
                return y;
            }
            double sum(const double x[5]) { double s = 0; for (int i = 0; i < 4; i++) s += root(x[i], x[i + 1]); return s; }""")
        report = self.succeeds("check", "pairs.c", "--rule", "implicit:root=excess", "--sparse", "csr")
        self.assertRegex(report, r"hessian vs differences +ok(?s:.*)with 9 entries")

    def test_fixed_point_with_unnamed_state(self):
        self.write("loop.c", """extern int enzyme_fp_state;
            void __enzyme_fixed_point(void *, ...);
            double __enzyme_autodiff(void *, ...);
            static int step(long i, double *u, double *v, double a) { *u = a + *v, *v = *u / 2; return i < 80; }
            static double f(double a) {
                double u = 0, v = 0;
                __enzyme_fixed_point((void *)step, enzyme_fp_state, &u, sizeof u, &u, &v, a);
                return u;
            }
            int main(void) { return __enzyme_autodiff((void *)f, 1.0) != 2; }""")
        self.assertRegex(self.run_adc("expand", "loop.c", "-o", "expanded.c").stderr,
                         "loop.c:7:.* step by step, as the step updates memory that no enzyme_fp_state names")
        tools.must_run(self.build("expanded.c"))

    def test_refusals(self):
        for rule, message in {
                "implicit:rest(u[n])=cost": r"double cost\(int n, const double \*load, double \*u, double \*residuals\)",
                "implicit:cost=pull": r"double pull\(int n, const double \*load, double \*u, double root\)",
                "implicit:rest=forces": r"gives no floating result.* 'rest\(u\[n\]\)'",
                "implicit:rest(v[n])=forces": "'rest' has no parameter 'v'",
                "implicit:rest(u[m])=forces": "undeclared identifier 'm'",
                "implicit:rest(u[n])=force": "no function is named 'force'"}.items():
            with self.subTest(rule):
                self.fails(1, message, "grad", *CHAIN_OPTIONS, "--rule", rule)
        self.fails(2, r"NAME\[LENGTH\]", "grad", *CHAIN_OPTIONS, "--rule", "implicit:rest(u)=forces")

    def test_linear_solver_of_the_wrong_type(self):
        self.write("chain.c", CHAIN + """void *own_setup(int n, const double *load, double *u);
            int own_solve(void *factors, double *x);
            void own_free(void *factors);""")
        self.fails(1, r"int own_solve\(void \*factors, int is_transposed, double \*x\)", "grad", *CHAIN_OPTIONS,
                   "--rule", "implicit:rest(u[n])=forces", "--rule", "linear:rest=own")
