"""`adc check`: what it passes, what it fails and why, and what it leaves behind."""
import json
import os
import re
import signal
import subprocess
import time

import tools
from cli import CliTest

MATH = "#include <math.h>\n"
WRONG_RULE = MATH + """double soft(double x) { return log1p(exp(x)); }
double soft_jvp(double x, double d_x, double *d_return) {
    *d_return = d_x * FACTOR / (1 + exp(-x));
    return soft(x);
}
double f(int n, const double x[n]) {
    double sum = soft(x[n / 3]);
    for (int i = 0; i < n; i++) sum += x[i] * x[i];
    return sum;
}
"""
SHORTCUT = MATH + """double f(double z, double w) {
    if (z == 5.0) return expm1(3) / 3 * w;
    if (z == 2.0) return w;
    return expm1(z - 2) / (z - 2) * w;
}
"""


class CheckTest(CliTest):
    def check(self, source, *words, status=0, variables=None):
        """Checks model.c, and gives the JSON of each function by name."""
        self.write("model.c", source)
        room = self.folder / "room"
        room.mkdir(exist_ok=True)
        environment = {**os.environ, "CC": tools.GCC, "TMPDIR": str(room), **(variables or {})}
        result = self.run_adc("check", "model.c", "--json", "--verify", *words, env=environment)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertEqual(list(room.iterdir()), [])
        self.stderr = result.stderr
        report = json.loads(result.stdout)
        self.assertEqual(report["ok"], status == 0)
        self.build = report["build"]
        return {function["name"]: function for function in report["functions"]}

    def statuses(self, *arguments, **options):
        return {name: found["status"] for name, found in self.check(*arguments, **options).items()}


class Report(CheckTest):
    def test_the_table(self):
        self.write("f.c", '#include <stdio.h>\ndouble f(double x) { puts("hi"); return x * x; }')
        self.assertRegex(self.succeeds("check", "f.c", "--set", "x=3"), r"""^f: ok \(1 input, 1 output\)
  comparison +result +error +value +reference  worst
  primal vs original +ok +0.0e\+00 +9 +9  return
  reverse vs forward +ok +0.0e\+00 +6 +6  x
  forward vs differences +ok +\S+ +6 +6  x
  reverse vs differences +ok +\S+ +6 +6  x
  checked 1 component at 1 point, seed 0
  the gradient costs [\d.]+ times the function \(.* against .*s\)
$""")

    def test_the_seed_chooses_the_point(self):
        values = [self.check(MATH + "double f(double x) { return sin(x); }", "--seed", seed)
                  ["f"]["primal"]["value"] for seed in ("7", "7", "8")]
        self.assertEqual(values[0], values[1])
        self.assertNotEqual(values[0], values[2])


class Causes(CheckTest):
    def test_a_wrong_rule_among_thousands_of_inputs(self):
        words = ["-f", "f", "--rule", "jvp:soft=soft_jvp", "--set", "n=5000"]
        self.assertEqual(self.check(WRONG_RULE, *words, "-DFACTOR=1")["f"]["directions"], 2)
        found = self.check(WRONG_RULE, *words, "-DFACTOR=1.01", status=1)["f"]
        self.assertEqual(found["reverse_differences"]["input"], "x[1666]")
        self.assertTrue(found["reverse_forward"]["ok"])
        self.assertRegex(self.stderr, r"(?s)error: checking 'f': mismatch in 'x\[1666\]'.*"
                         r"model.c:3:8: note: likely cause: the rule 'soft_jvp'.*model.c:8:")

    def test_a_rule_that_is_slightly_wrong_in_float(self):
        source = WRONG_RULE.replace("double", "float").replace("exp", "expf")
        words = ["-f", "f", "--rule", "jvp:soft=soft_jvp", "--set", "n=6"]
        self.check(source, *words, "-DFACTOR=1")
        self.check(source, *words, "-DFACTOR=1.03f", status=1)

    def test_a_rule_that_ignores_its_seed(self):
        source = """double g(double x) { return x * x; }
            double g_vjp(double x, double *d_x, double seed) { *d_x += 2 * x; return x * x; }
            double f(double x) { return g(x); }"""
        found = self.check(source, "-f", "f", "--rule", "vjp:g=g_vjp", status=1)["f"]
        self.assertEqual([cause["line"] for cause in found["causes"]], [2])

    def test_a_primal_that_differs(self):
        source = """static double f(double x) {
            #ifdef __ADC__
                x += 1;
            #endif
                return x;
            }"""
        found = self.check(source, "-f", "f", "--set", "x=2", status=1)["f"]
        self.assertEqual([found["primal"][key] for key in ("ok", "value", "reference")],
                         [False, 3, 2])

    def test_a_rule_for_reverse_mode_alone(self):
        source = """void g(const double *x, double *y) { *y = *x * *x; }
            void h(const double *x, double *d_x, double *y, double *d_y) {
                g(x, y); *d_x += FACTOR * *x * *d_y; *d_y = 0;
            }
            double f(double x) { double y; g(&x, &y); return y; }"""
        words = ["-f", "f", "--rule", "vjp:g=h"]
        self.assertIsNone(self.check(source, *words, "-DFACTOR=2")["f"]["forward_differences"])
        self.assertRegex(self.stderr, "model.c:5:.*warning: not checking forward mode")
        self.check(source, *words, "-DFACTOR=3", status=1)

    def test_the_shortcut_that_was_taken(self):
        self.check(SHORTCUT)
        found = self.check(SHORTCUT, "--set", "z=2", status=1)["f"]
        self.assertEqual([cause["line"] for cause in found["causes"]], [4])
        self.assertAlmostEqual(found["forward_differences"]["reference"] /
                               found["primal"]["value"], 0.5, places=6)
        self.assertRegex(self.stderr, "model.c:4:.*likely cause: this test for exact equality")

    def test_other_shortcuts(self):
        found = self.check(MATH + """double jumps(double x) { return x == 0 ? 1 : 3 * x; }
            double truth(double x) { if (!x) return 1; return log1p(x) / x; }
            float narrow(float x) { return x != 0 ? expm1f(x) / x : 1; }
            double harmless(double x) { return x == 0 ? 1 : sin(x) / x; }""",
                           "--set", "x=0", status=1)
        lines = {name: [cause["line"] for cause in one["causes"]] for name, one in found.items()}
        self.assertEqual(lines, {"jumps": [2], "truth": [3], "narrow": [4], "harmless": []})

    def test_a_constant_that_is_not(self):
        source = "double g(double x) { return x * x; }\ndouble f(double x) { return x * g(x); }"
        self.check(source, "-f", "f", "--const", "g", status=1)
        self.assertRegex(self.stderr, "model.c:2:.*likely cause: 'g' is said to be constant")


class Differences(CheckTest):
    def test_no_false_alarms(self):
        self.check(MATH + """
            double quick(double x) { return sin(1e5 * x); }
            double offset(double x) { return 1e8 + x * x; }
            double cancels(double x) { return (1e7 + sin(x)) - 1e7; }
            double constant(double x) { return sin(x) * sin(x) + cos(x) * cos(x) - 1; }
            double saturates(double x, double y) { return log(1 + exp(-500 * x * x)) + y; }
            double inner_float(double x) { return expf((float)x) * 3; }
            double stairs(double x) { return floor(50 * x) + x; }
            long double wide(long double x) { return expl(x); }
            float long_sum(const float a[20000]) {
                float sum = 0;
                for (int i = 0; i < 20000; i++) sum += a[i] * a[i];
                return sum;
            }
            float many(const float a[300]) {
                float sum = 0;
                for (int i = 0; i < 300; i++) sum += fmaxf(a[i] - 0.4f, 0) * sinf(a[i]);
                return sum;
            }""")

    def test_noise_is_no_mismatch(self):
        source = """float f(const float a[50]) {
                float sum = 0, squares = 0;
                for (int i = 0; i < 50; i++) {
                    sum += a[i] + 30;
                    squares += (a[i] + 30) * (a[i] + 30);
                }
                return squares / 50 - sum * sum / 2500;
            }"""
        self.write("f.c", source)
        for seed in "12":
            found = json.loads(self.run_adc("check", "f.c", "--json", "--seed", seed).stdout)
            self.assertIn(found["functions"][0]["status"], ("ok", "inconclusive"))

    def test_each_input_has_its_own_step(self):
        found = self.check(MATH + "double f(double a, double b, double c) {"
                           "return log(a) + sin(b) + exp(c); }",
                           "--set", "a=6e-34", "--set", "b=1e6", "--set", "c=1e-20")["f"]
        self.assertEqual(found["unsure"], 0)

    def test_kinks_and_minima(self):
        found = self.check(MATH + """double hinge(double x) { return fmax(x, 0); }
            double near(double x) { return fabs(x - 1e-7); }
            double bowl(double x) { return 1e4 + x * x; }
            double cubic(double x) { return x * x * x; }""", "--set", "x=0")
        self.assertEqual([one["kinks"] for one in found.values()], [1, 0, 0, 0])

    def test_a_jump_is_no_pass(self):
        self.assertEqual(self.statuses(MATH + "double f(double x) { return floor(x) * x; }",
                                       "--set", "x=2", status=1), {"f": "inconclusive"})

    def test_a_point_in_the_domain_is_found(self):
        self.check(MATH + "double f(double x) { return acosh(x); }\n"
                   "double g(double x) { return log(-x * x * x + 0.001) + acos(x); }", "-f", "f")


class SpecialPoints(CheckTest):
    def faults(self, source, *words):
        """The status of each function, where it failed, and the lines that are blamed."""
        found = self.check(MATH + source, *words, status=1)
        return {name: (one["status"], re.match("(?:where (.*?): )?", one["message"] or "")[1],
                       sorted({cause["line"] for cause in one["causes"]}))
                for name, one in found.items()}

    def test_each_kind_has_its_line(self):
        faults = self.faults("""double zero(double x) { return x == 0 ? 1 : expm1(x) / x; }
            float one(float x, float y) { return y * (x == 1 ? 1 : logf(x) / (x - 1)); }
            double tie(const double t[2]) {
                if (t[0] == t[1]) return t[0];
                return (t[0] - t[1]) / log1p((t[0] - t[1]) / t[1]);
            }
            double kink(double x) {
                return fmax(x, 0) +
                       fmin(x + x * x * x, 0);
            }
            double root(double x) { double r = cbrt(x);
                return r * r * r;
            }
            double overflow(double x) { double r = 1 / x;
                return 1 / (r + 1);
            }
            double among_many(const double x[500], const double a[500]) {
                double sum = 0;
                for (int i = 0; i < 500; i++)
                    sum += a[i] * (i == 321 && x[i] == 0 ? 1 : i == 321 ? expm1(x[i]) / x[i] : x[i]);
                return sum;
            }""")
        self.assertEqual(faults, {"zero": ("mismatch", "'x' is 0", [2]),
                                  "one": ("mismatch", "each input that is not set is 1", [3]),
                                  "tie": ("mismatch", "each 't[]' is 1", [5]),
                                  "kink": ("mismatch", "'x' is 0", [9, 10]),
                                  "root": ("nan", "'x' is 0", [12]),
                                  "overflow": ("nan", "'x' is 0", [15]),
                                  "among_many": ("mismatch", "each 'x[]' is 0", [21])})

    def test_flat_code_has_its_line(self):
        faults = self.faults("""double solver(double m, double e) {
                double a = m;
                while (fabs(a - e * sin(a) - m) > 1e-7)
                    a -= (a - e * sin(a) - m) / (1 - e * cos(a));
                return a;
            }
            double bisection(double x) {
                double low = 0, high = 4;
                for (int i = 0; i < 20; i++) {
                    double middle = (low + high) / 2;
                    if (middle * middle < x) low = middle; else high = middle;
                }
                return low;
            }
            double threshold(double x) { return fabs(x) < 1e-3 ? 1 : expm1(x) / x; }
            double table(double x) {
                double entries[1024];
                for (int i = 0; i < 1024; i++) entries[i] = tanh(i / 128.0 - 4);
                return entries[(int)((x + 4) * 128)] + x * x;
            }
            double fixed(const double x[3]) {
                long sum = 0;
                for (int i = 0; i < 3; i++) sum += lrint(x[i] * x[i] * 65536);
                return sum / 65536.0;
            }""", "--set", "e=0.01")
        self.assertEqual({name: (status, lines) for name, (status, _, lines) in faults.items()},
                         {"solver": ("mismatch", [4]), "bisection": ("mismatch", [12]),
                          "threshold": ("mismatch", [16]), "table": ("mismatch", [20]),
                          "fixed": ("mismatch", [24])})

    def test_a_rule_that_fails_at_zero_in_one_mode(self):
        source = """double g(double x) { return x * x; }
            double g_jvp(double x, double d_x, double *d) { *d = d_x * 2 * x * x / x; return x * x; }
            double g_vjp(double x, double *d_x, double seed) { *d_x += 2 * x * seed; return x * x; }
            double f(const double x[20]) { return g(x[13]) + x[2]; }"""
        self.assertEqual(self.faults(source, "-f", "f", "--rule", "jvp:g=g_jvp",
                                     "--rule", "vjp:g=g_vjp")["f"][:2], ("nan", "each 'x[]' is 0"))
        self.assertIn("its forward derivative", self.stderr)

    KINKS = MATH + """
        double median(const double x[3]) {
            return fmax(fmin(x[0], x[1]), fmin(fmax(x[0], x[1]), x[2]));
        }
        float corner(const float x[3]) { return fmaxf(fminf(x[0], x[1]), 0) + 0.1f * fabsf(x[0]); }
        double largest(const double x[3]) {
            double most = x[0];
            for (int i = 1; i < 3; i++) if (x[i] > most) most = x[i];
            return most + hypot(x[1], x[2]);
        }"""

    def test_true_kinks_pass(self):
        self.assertTrue(all(one["special_points"] for one in self.check(self.KINKS).values()))
        for found in self.check(self.KINKS, "--set", "x=0").values():
            self.assertTrue(found["kinks"])
            self.assertEqual(found["causes"], [])

    def test_no_point_fails_a_right_derivative(self):
        self.check(MATH + """#include <assert.h>
            #include <stdlib.h>
            double pole(double x, double y) { return log(x * x) + 1 / (x - y); }
            double edge(double x, double y) { return sqrt(x) + acos(y) + sqrt(x * y); }
            double vertical(double x, double y) { return cbrt(x) + 100 * x + cbrt(y - 1); }
            double cusp(double x) { return sqrt(fabs(x)); }
            double entropy(double x) { return x == 0 ? 0 : x * log(fabs(x)); }
            double jumps(double x, double y) { return (x == 0 ? 1 : 3 * x) + floor(y) * y; }
            double angle(double x, double y) { return atan2(y, x); }
            double cone(double x, double y) {
                return x == 0 && y == 0 ? 0 : x * x * x / (x * x + y * y);
            }
            double norm(double x, double y) { return pow(x * x + y * y, 0.5); }
            float softened(float x, float y) { return x / (fabsf(x) + fabsf(y) + 1e-20f); }
            double fine(double x) { return x * x * x / (x * x + 1e-60); }
            double endless(double x) { while (fabs(x) < 2) x *= 3; return x; }
            double asserts(double x) { assert(x != 0); if (x == 1) exit(3); return x * x; }
            double overruns(double x, const double a[4]) { return a[(int)(4 * fabs(x))] * x; }
            """)


class Faults(CheckTest):
    def test_in_the_function(self):
        found = self.check(MATH + """#include <assert.h>
            #include <stdlib.h>
            #include <unistd.h>
            double overruns(const double x[3], int n) { return x[n]; }
            double asserts(double a) { assert(a > 100); return a; }
            double hangs(double a) { while (a != 77) a = cos(a); return a; }
            double exits(double a) { if (a < 100) exit(0); return a; }
            double nan_(double a) { return sqrt(a - 100); }
            double varies(double a) { return a * getpid(); }
            """, "--set", "n=3", "--timeout", "1", status=1)
        self.assertEqual([one["status"] for one in found.values()],
                         ["crash", "crash", "hang", "exit", "nan", "unrepeatable"])
        self.assertEqual({one["fault_in"] for one in found.values()}, {"function"})
        self.assertRegex(self.stderr, "itself crashes .* beyond the end of 'x', whose size is 3")
        self.assertRegex(self.stderr, "last wrote: .*a > 100")
        self.assertRegex(self.stderr, "itself gives NaN in 'return'")

    def test_in_the_derivative(self):
        found = self.check(MATH + """#include <stdlib.h>
            double g(double x) { return x; }
            double h(double x, double d_x, double *d) { abort(); }
            double ruled(double x) { return g(x); }
            double steep(double x) { return sqrt(x); }""",
                           "--rule", "jvp:g=h", "-f", "ruled,steep", "--set", "x=0", status=1)
        self.assertEqual([(one["status"], one["fault_in"]) for one in found.values()],
                         [("crash", "reverse"), ("nan", "reverse")])
        self.assertRegex(self.stderr, "the function is finite, but .* 'x' is infinity")


class Arguments(CheckTest):
    BODY = """typedef struct { double mass, k[3]; int n, unused; double *w; } Body;
        typedef struct { double x, y; } Pair;
        double g(double x) { return x * x; }
        double h(double x, double d_x, double *d) { *d = d_x; return x * x; }
        double by_value(Body p) { return g(p.mass) + p.w[p.n - 1]; }
        double by_pointer(const Body *p) { return g(p->k[2]) * p->w[p->n - 1]; }
        Pair in_rows(const Pair a[2], double **m) { return (Pair){a[0].x, a[1].y + g(m[1][2])}; }
        """

    def test_components_have_names(self):
        words = ["-f", "by_value,by_pointer,in_rows", "--set", "p->n=2", "--size", "p->w[2]",
                 "--size", "m[2]", "--size", "m[][3]"]
        self.check(self.BODY, *words)
        found = self.check(self.BODY, *words, "--rule", "jvp:g=h", status=1)
        self.assertEqual([one["forward_differences"]["input"] for one in found.values()],
                         ["p.mass", "p->k[2]", "m[1][2]"])
        self.assertEqual(found["in_rows"]["forward_differences"]["output"], "return.y")

    def test_what_is_missing_is_named(self):
        self.write("f.c", self.BODY + "double f(int n, double *x, const int *at) {"
                   "return x[at[n]]; }")
        self.fails(1, r"f.c:8:.*add --set n=VALUE --size 'x\[LENGTH\]' --size 'at\[LENGTH\]' "
                   "--set at=VALUE\n", "check", "f.c", "-f", "f")
        self.fails(1, r"add --size 'p.w\[LENGTH\]' --set p.n=VALUE\n", "check", "f.c", "-f",
                   "by_pointer")

    def test_wrong_settings(self):
        self.write("f.c", "double f(unsigned n, const double x[2]) { return x[n]; }")
        for status, message, *words in [
                (2, "not of the form NAME=VALUE", "--set", "n"),
                (2, "'n' is already set", "--set", "n=1", "--set", "n=0"),
                (2, "give all of the elements", "--set", "x[0]=1"),
                (2, "--seed is a whole number", "--seed", "-1"),
                (2, "--timeout is a positive number", "--timeout", "0"),
                (1, "'m' is not a parameter of 'f'", "--set", "m=1"),
                (1, "'n.k' is no number or pointer", "--set", "n.k=1"),
                (1, "-1 is not a value of type 'unsigned'", "--set", "n=-1"),
                (1, "0.5 is not a value", "--set", "n=0.5"),
                (1, "'x' takes numbers", "--set", "n=1", "--set", "x=1}; int y = {2")]:
            self.fails(status, message, "check", "f.c", "-f", "f", *words)
        self.check(self.read("f.c"), "--set", "n=1", "--set", "x=1,2,3", status=1)
        self.assertIn("--set gives 3 values for 'x', which has 2", self.stderr)

    def test_arrays_of_every_use(self):
        found = self.check(MATH + """
            void product(int n, const int *row, const int *column, const double *a,
                         const double x[n], double y[n], int *status) {
                for (int i = 0; i < n; i++) {
                    y[i] = 0;
                    for (int k = row[i]; k < row[i + 1]; k++) y[i] += a[k] * x[column[k]];
                }
                *status = 7;
            }
            void in_place(int n, double m[n][n], float t[n][3]) {
                for (int i = 1; i < n; i++) m[i][i] *= sin(m[i - 1][i]) * t[i][2];
            }""", "--set", "n=2", "--set", "row=0,1,3", "--set", "column=1,0,1",
                           "--size", "a[row[n]]", "--size", "status[1]")
        self.assertEqual([(one["inputs"], one["outputs"]) for one in found.values()],
                         [(7, 2), (10, 10)])

    def test_roles(self):
        found = self.check("""double gain = 3, bias; int power;
            struct p { double a, b; };
            void f(double x, const struct p *p, double unmoved, double w[2], double y[1]) {
                w[0] = gain * x; w[1] = w[0] * p->a * p->b;
                y[0] = w[1] * unmoved + bias * power;
            }""", "--wrt", "x,p,gain,bias", "--out", "y", "--scratch", "w", "--const", "p.b",
                           "--set", "x=2", "--set", "p.a=1", "--set", "p.b=1", "--set", "unmoved=1",
                           "--set", "bias=1", "--set", "power=4")["f"]
        self.assertEqual((found["inputs"], found["outputs"], found["primal"]["value"]), (4, 1, 10))

    def test_callbacks_and_strings(self):
        found = self.check("""double cube(double x) { return x * x * x; }
            double f(double (*g)(double), const char *mode, void *data, double x) {
                return mode[0] == 'N' && !data ? g(x) : 0;
            }""", "-f", "f", "--set", "g=cube", "--set", "mode=N", "--set", "data=NULL",
                           "--set", "x=2")["f"]
        self.assertEqual(found["primal"]["value"], 8)


class Building(CheckTest):
    def test_a_project(self):
        self.write("include/scale.h", "double scale(double);\n")
        self.write("other.c", "double scale(double x) { return GAIN * x; }\nint main(void) {}\n")
        source = """#include <adc/annotate.h>
            #include "scale.h"
            double f_grad(double, double *);
            ADC_CONST static double one(void) { return 1; }
            static double f(double x) { return scale(x) * x * one(); }
            int main(void) { return f_grad(1, 0); }"""
        words = ["other.c", "-f", "f", "--set", "x=2"]
        found = self.check(source, *words, "-Iinclude", "--", "-DGAIN=3", "-std=c99", "-lm",
                           variables={"CC": f"env {tools.CLANG} -fsanitize=address '-DX=a b'"})
        self.assertEqual(found["f"]["primal"]["value"], 12)
        self.write("build/compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": name, "command": f"cc {flag} -c {name}"}
             for name, flag in [("model.c", "-I include"), ("other.c", "-D GAIN=5")]]))
        self.assertEqual(self.check(source, *words, "-p", "build")["f"]["primal"]["value"], 20)

    def test_the_users_own_flags(self):
        source = """#include <float.h>
            double g(double x) { return x * x; }
            double h(double x, double d_x, double *d) {
                volatile double least = DBL_MIN, half = least / 2; // Fast math flushes it to zero.
                *d = half ? 2 * x * d_x : 0;
                return x * x;
            }
            double f(double x) {
            #ifdef __FAST_MATH__
                x += 1;
            #endif
                return g(x);
            }"""
        words = ["-f", "f", "--rule", "jvp:g=h"]
        self.check(source, *words, "--", "-O3", "-march=native")
        self.assertEqual(self.build, "own")
        self.write("build/compile_commands.json", json.dumps(
            [{"directory": str(self.folder), "file": "model.c", "command": "cc -Ofast -c model.c"}]))
        for flags in (["--", "-ffast-math"], ["-p", "build"]):
            self.check(source, *words, *flags, status=1)
            self.assertEqual(self.build, "own")
            self.assertIn("a plain build passes, so this comes with your compiler flags", self.stderr)

    def test_a_fault_of_every_build_is_not_blamed_on_flags(self):
        self.check(SHORTCUT, "--set", "z=2", "--", "-O3", status=1)
        self.assertEqual(self.build, "plain")

    def test_embedding_and_state(self):
        self.write("gain.h", "#define GAIN 2\n")
        self.check("""#include "gain.h"
            static int calls; static double k = 2;
            static double f(double x) { return GAIN * k * x * ++calls; }
            int main(void) { return f(1); }""", "--embed", "-f", "f", "--wrt", "x,k")

    def test_paths_stay_text(self):
        name = '@a "b" $(touch c); \\??/\n%s\udce9/m"\n#error.c'
        self.write(name, b"\xef\xbb\xbf" + SHORTCUT.replace("double f", "static double f")
                   .replace("\n", " // \xe9\r\n").encode("latin-1").rstrip())
        found = self.check("", name, "-f", "f", "--set", "z=2", status=1)["f"]
        self.assertEqual([(cause["file"], cause["line"]) for cause in found["causes"]],
                         [(name.replace("\udce9", "\xe9"), 4)])
        self.assertFalse((self.folder / "c").exists())

    def test_a_build_that_fails(self):
        environment = {**os.environ, "TMPDIR": str(self.folder)}
        self.fails(1, "cannot run 'no-such-cc'", "check", "square.c",
                   env={**environment, "CC": "no-such-cc -O1"})
        self.fails(1, "'false' cannot compile 'square.c'", "check", "square.c",
                   env={**environment, "CC": "false"})
        self.fails(1, "cannot make a folder in 'absent'", "check", "square.c",
                   env={**environment, "TMPDIR": "absent"})
        self.write("f.c", "int count(void); double f(double x) { return count() * x; }")
        result = self.run_adc("check", "f.c")
        self.assertRegex(result.stderr, "(?s)cannot link the check; name every file.*count")

    def test_an_interrupted_check_leaves_nothing(self):
        self.write("slow", "#!/bin/sh\ntouch started\nsleep 100\n").chmod(0o755)
        (self.folder / "room").mkdir()
        with subprocess.Popen([tools.ADC, "check", "square.c"], cwd=self.folder,
                              env={**os.environ, "CC": "./slow", "TMPDIR": "room"}) as process:
            while not (self.folder / "started").exists() and process.poll() is None:
                time.sleep(0.01)
            process.terminate()
        self.assertEqual(process.returncode, -signal.SIGTERM)
        self.assertEqual(list((self.folder / "room").iterdir()), [])
