"""Entries share the derivatives of their callees, and calls in different contexts are told apart."""

import re

import tools
from cli import CliTest

# Compares the derivative of each `double f(const double *x)` with central differences.
DRIVER = """#include <math.h>
    #include <stdio.h>
    #define DECLARE(f) double f(const double *), f##_grad(const double *, double *), \\
                              f##_jvp(const double *, const double *, double *);
    ENTRIES(DECLARE)
    static int compare(const char *name, double (*f)(const double *), const double *slopes) {
        int wrong = 0;
        for (int i = 0; i < 4; i++) {
            double up[4] = {0.3, 0.4, 0.5, 0.6}, down[4] = {0.3, 0.4, 0.5, 0.6};
            up[i] += 1e-6, down[i] -= 1e-6;
            double want = (f(up) - f(down)) / 2e-6;
            if (!(fabs(slopes[i] - want) < 1e-6 * (1 + fabs(want))))
                wrong = printf("%s by x[%d]: %g, not %g\\n", name, i, slopes[i], want);
        }
        return wrong;
    }
    #define grad(f) f##_grad(x, d);
    #define jvp(f) for (int i = 0; i < 4; i++) { double v[4] = {0}; v[i] = 1; f##_jvp(x, v, d + i); }
    #define CHECK(f) { double d[4] = {0}; MODE(f) wrong |= compare(#f, f, d); }
    int main(void) {
        double x[4] = {0.3, 0.4, 0.5, 0.6};
        int wrong = 0;
        ENTRIES(CHECK)
        return wrong != 0;
    }"""

# A callee with this in it is recursive, and so is never inlined.
PRELUDE = """#include <math.h>
    #include <stdlib.h>
    #define AGAIN(call) if (depth > 0) return call
    """

# The entries come in pairs that differ in one fact about the callee.
ONE_FACT = PRELUDE + """
    static double mix(int depth, double *out, const double *in, double s) {
        AGAIN(mix(depth - 1, out, in, s));
        for (int i = 0; i < 4; i++)
            out[i] = out[i] * in[3 - i] * s;
        return out[0] * in[1];
    }
    #define ARRAYS double a[4] = {x[0], x[1], x[2], x[3]}, b[4] = {x[1], x[3], x[0], x[2]}
    double apart(const double *x) { ARRAYS; return mix(1, a, b, x[0]) + a[3] + b[0]; }
    double apart_again(const double *x) { ARRAYS; return mix(2, b, a, x[1]) + a[3] + b[3]; }
    double aliased(const double *x) { ARRAYS; return mix(1, a, a, x[0]) + a[3] + b[0]; }
    double fixed_scale(const double *x) { ARRAYS; return mix(1, a, b, 2) + a[3] + b[0]; }
    double fixed_array(const double *x) {
        double a[4] = {x[0], x[1], x[2], x[3]}, b[4] = {1, 2, 3, 4};
        return mix(1, a, b, x[0]) + a[3];
    }
    double overwritten(const double *x) {
        ARRAYS;
        double y = mix(1, a, b, x[0]);
        for (int i = 0; i < 4; i++)
            b[i] = x[i] * y;
        return a[3] * b[0];
    }

    static double root(int depth, double s) { AGAIN(root(depth - 1, s)); return sqrt(s); }
    double regular(const double *x) { return sin(root(1, exp(x[0]))); }
    double singular(const double *x) { return sin(x[0] * root(1, x[1] * floor(x[2]))); }

    static double work[4];
    static double through_global(int depth, const double *x) {
        AGAIN(through_global(depth - 1, x));
        for (int i = 0; i < 4; i++)
            work[i] = x[i] * x[0];
        return work[1] * work[2];
    }
    double first_user(const double *x) { return sin(through_global(1, x)) * work[3]; }
    double second_user(const double *x) { return cos(through_global(2, x)) * work[3]; }

    static double term(int depth, const double *x) { AGAIN(term(depth - 1, x)); return x[0] * x[1]; }
    double serial(const double *x) {
        double sum = 0;
        for (int i = 0; i < 20000; i++)
            sum += term(1, x);
        return sum / 20000;
    }
    double threaded(const double *x) {
        double sum = 0;
        #pragma omp parallel for reduction(+ : sum)
        for (int i = 0; i < 20000; i++)
            sum += term(1, x);
        return sum / 20000;
    }"""


class Sharing(CliTest):
    def derive(self, source, *words, mode="grad", flags=()):
        """Checks the derivatives of all entries against differences, and gives their text."""
        self.write("f.c", source)
        self.succeeds(mode, "f.c", "-o", "derived.c", "--verify", *words)
        text = self.read("derived.c")
        entries = " ".join(f"X({name})" for name in re.findall(rf"^double (\w+)_{mode}\(.*;", text, re.MULTILINE))
        self.assertTrue(entries)
        self.write("main.c", f"#define ENTRIES(X) {entries}\n#define MODE {mode}\n{DRIVER}")
        sources = ["derived.c"] if "--embed" in words else ["derived.c", "f.c"]
        tools.must_run(tools.GCC, *flags, "main.c", *sources, "-lm", "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")
        return text

    def assert_variants(self, text, name, count):
        self.assertEqual(len(set(re.findall(rf"\b({name}_?\d*)\(", text))), count, name)

    def test_forty_entries_over_one_large_callee(self):
        steps = "".join(f"s += 0.01 * sin(s * x[{k % 4}] + {k});\n" for k in range(300))
        source = PRELUDE + f"static double core(const double *x, double s) {{ {steps} return s; }}\n"
        source += "".join(f"double entry{k}(const double *x) {{ return core(x, {k} * x[0]); }}\n"
                          for k in range(1, 41))
        together = self.derive(source)
        self.assertLess(len(together), 3 * len(self.succeeds("grad", "f.c", "-f", "entry1")))

    def test_entries_that_differ_in_one_fact(self):
        text = self.derive(ONE_FACT, "--embed", "--", "-fopenmp", flags=["-fopenmp"])
        self.assertRegex(text, r"term_\w*atomic")
        self.assert_variants(text, "through_global_reverse", 1)
        self.assertEqual(len(re.findall(r"static double d_work\w*\[", text)), 1)
        self.derive(ONE_FACT, "--embed", mode="jvp")
        twins = self.succeeds("grad", "f.c", "-f", "apart", "-f", "apart_again")
        self.assert_variants(twins, "mix_reverse", 1)

    def test_a_shadow_that_only_one_entry_leaves_to_its_caller(self):
        self.write("f.c", PRELUDE + """
            static double *boxed(int depth, double s) {
                AGAIN(boxed(depth - 1, s));
                double *box = malloc(sizeof *box);
                *box = s * s;
                return box;
            }
            double kept(double s) { double *box = boxed(1, s), y = *box; free(box); return y; }
            void given(double s, double **box) { *box = boxed(1, s); }""")
        self.write("main.c", """#include <stdlib.h>
            #include "derived.h"
            int main(void) {
                double d_s = 0, *box, *d_box = 0;
                kept_vjp(3, &d_s, 1);
                given_vjp(3, &(double){0}, &box, &d_box);
                int wrong = d_s != 6 || *box != 9;
                free(box), free(d_box);
                return wrong;
            }""")
        self.succeeds("vjp", "f.c", "-o", "derived.c", "--header", "derived.h")
        self.assertIn("calloc", self.read("derived.c"))
        tools.must_run(tools.GCC, "main.c", "derived.c", "-lm", "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")

    def test_a_recursion_is_shared_wherever_it_is_entered(self):
        text = self.derive(PRELUDE + """
            static double odd(int n, double s);
            static double even(int n, double s) { return n ? odd(n - 1, sin(s)) * s : s; }
            static double odd(int n, double s) { return n ? even(n - 1, cos(s)) * s : s; }
            double from_even(const double *x) { return sin(even(4, x[0])); }
            double from_odd(const double *x) { return sin(odd(3, x[1])); }""")
        self.assert_variants(text, "even_reverse", 1)
        self.assert_variants(text, "odd_reverse", 1)

    def test_calls_on_constants_stay_plain(self):
        source = PRELUDE + """
            static double bend(double s) { return sin(s) * s; }
            static double twist(double s) { return cos(s) * s; }
            static void square(double *v) { for (int i = 0; i < 2; i++) v[i] *= v[i]; }
            double f(const double *x) {
                double active[2] = {x[0], x[1]}, fixed[2] = {2, 3};
                square(active), square(fixed);
                return twist(bend(active[0])) * twist(bend(fixed[1])) * twist(bend(active[1]));
            }"""
        text = self.derive(source, "-O0")
        body = text[text.rindex("double f_grad("):]
        for name, differentiated in [("square", 1), ("bend", 2), ("twist", 2)]:
            self.assertEqual(body.count(f"{name}("), 1, name)
            self.assertEqual(body.count(f"{name}_reverse("), differentiated, name)

    def test_more_paths_than_could_be_copied(self):
        source = PRELUDE + "static double level0(int n, double *v) { return sin(v[0]) * v[1]; }\n"
        for k in range(1, 60):
            source += f"""static double level{k}(int n, double *v) {{
                double w[2] = {{v[1], v[0]}};
                return n >> {k % 8} & 1 ? level{k - 1}(n, v) : level{k - 1}(n, w);
            }}\n"""
        source += """double f(const double *x) {
            return level59(77, (double[]){x[0], x[1]}) * level59(78, (double[]){1, 2});
        }"""
        text = self.derive(source, "-O0")
        self.assertLess(text.count("\n"), 8000)

    def test_blocks_of_one_allocator_are_told_apart(self):
        text = self.derive(PRELUDE + """
            static double *filled(double s) {
                double *v = malloc(2 * sizeof *v);
                v[0] = v[1] = s;
                return v;
            }
            double f(const double *x) {
                double *weights = filled(2), *state = filled(1);
                state[1] = x[0] * weights[0];
                double y = state[0] * state[1] * weights[1];
                free(weights), free(state);
                return y;
            }""", "-O0")
        self.assertIn("d_state", text)
        self.assertNotIn("d_weights", text)

    def test_a_nested_callback_is_no_recursion(self):
        text = self.derive(PRELUDE + """
            typedef struct { double (*at)(double, const double *); const double *data; } Integrand;
            static double integral(const Integrand *g) {
                return g->at(0.25, g->data) + g->at(0.75, g->data);
            }
            static double inner(double t, const double *p) { return sin(t * p[0]); }
            static double outer(double t, const double *p) {
                return t * p[1] * integral(&(Integrand){inner, p});
            }
            double f(const double *x) { return integral(&(Integrand){outer, x}); }""", "-O0")
        self.assertNotRegex(text, r"== (inner|outer)")
        self.assert_variants(text, "integral_reverse", 2)
