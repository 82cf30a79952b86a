"""The user's rules for arrays: null shadows, specialisation, widths and prototypes."""
import tools
from cli import CliTest

MULTIPLY = """void multiply(int n, const double *a, const double *x, double *y);
    int null_shadows;
    void multiply_vjp(int n, const double *a, double *d_a, const double *x, double *d_x, double *y,
                      double *d_y) {
        null_shadows += !d_a;
        multiply(n, a, x, y);
        for (int i = 0; i < n; i++) {
            for (int j = 0; j < n; j++) {
                if (d_a) d_a[i * n + j] += d_y[i] * x[j];
                d_x[j] += a[i * n + j] * d_y[i];
            }
            d_y[i] = 0;
        }
    }
    double f(int n, const double *a, const double *x) {
        double y[n];
        multiply(n, a, x, y);
        return y[0] * y[1];
    }"""

# A library that adc never sees, with the inputs that the tests use.
LIBRARY = """extern int null_shadows;
    static const double a[4] = {1, 2, 3, 4}, x[2] = {1, 1};
    void multiply(int n, const double *a, const double *x, double *y) {
        for (int i = 0; i < n; i++) {
            y[i] = 0;
            for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j];
        }
    }
    void multiply_jvp(int n, const double *a, const double *d_a, const double *x, const double *d_x,
                      double *y, double *d_y) {
        null_shadows += !d_a;
        multiply(n, a, x, y);
        multiply(n, a, d_x, d_y);
    }"""

JVP = """void multiply_jvp(int n, const double *a, const double *d_a, const double *x,
                           const double *d_x, double *y, double *d_y);\n"""
BY_VJP = ("--wrt", "x", "--rule", "vjp:multiply=multiply_vjp")
BY_JVP = ("--wrt", "x", "--rule", "jvp:multiply=multiply_jvp")


class ArrayRules(CliTest):
    def holds(self, source, body, command, *words):
        """Runs a `main` with this body, which gives whether the derivative is right."""
        self.write("f.c", source)
        self.succeeds(command, "f.c", "-f", "f", "--verify", *words, "-o", "g.c", "--header", "g.h")
        self.write("main.c", f'#include "g.h"\n{LIBRARY}\nstatic int is_right(void) {{ {body} }}\n'
                             "int main(void) { return !is_right(); }")
        tools.must_run(tools.GCC, "-I", tools.ROOT / "include", "main.c", "f.c", "g.c", "-lm",
                       "-o", "program", cwd=self.folder)
        tools.must_run(self.folder / "program")

    def test_constant_array(self):
        self.holds(MULTIPLY, """double d[2] = {0};
            return f_grad(2, a, x, d) == 21 && d[0] == 16 && d[1] == 26 && null_shadows == 1;""",
                   "grad", *BY_VJP)
        self.assertNotIn("d_a", self.read("g.c"))

    def test_constant_member(self):
        self.holds("""typedef struct { double *x, *data; } Model;
            double dot(const double *a, const double *b);
            int null_shadows;
            double dot_vjp(const double *a, double *d_a, const double *b, double *d_b, double d) {
                null_shadows += !d_b;
                if (d_a) *d_a += *b * d;
                if (d_b) *d_b += *a * d;
                return *a * *b;
            }
            #ifndef __ADC__
            double dot(const double *a, const double *b) { return *a * *b; }
            #endif
            double f(const void *p) { const Model *m = p; return dot(m->x, m->data); }""",
                   """double u = 3, d_u = 0, data = 2, *model[] = {&u, &data}, *d_model[] = {&d_u, 0};
            return f_grad(model, d_model) == 6 && d_u == 2 && data == 2 && null_shadows == 1;""",
                   "grad", "--wrt", "p", "--const", "Model.data", "--rule", "vjp:dot=dot_vjp")

    def test_width_needs_no_length_if_the_rule_is_in_sight(self):
        self.holds(MULTIPLY, """double d[4] = {0}, seeds[2] = {1, -2};
            return f_vjp(2, a, x, d, seeds) == 21 && d[0] == 16 && d[1] == -32 && d[3] == -52;""",
                   "vjp", "--width", "2", *BY_VJP)

    def test_width_with_a_rule_out_of_sight(self):
        sized = "#include <adc/annotate.h>\nADC_SIZE(x, n) "
        bounded = MULTIPLY.replace("const double *x, double *y);", "const double x[n], double *y);")
        for source in (sized + MULTIPLY + JVP, bounded + JVP):
            self.holds(source, """double d[4] = {1, 0, 0, 1}, slopes[2];
                return f_jvp(2, a, x, d, slopes) == 21 && slopes[0] == 16 && slopes[1] == 26 &&
                       null_shadows == 2;""", "jvp", "--width", "2", *BY_JVP)
        self.write("f.c", MULTIPLY + JVP)
        self.fails(1, "(?s)f.c:17:9: .* argument 3, whose length is not known.*ADC_SIZE",
                   "jvp", "f.c", "-f", "f", "--width", "2", *BY_JVP)

    def test_a_jacobian_goes_the_way_that_the_rules_do(self):
        for rule in (BY_JVP, BY_VJP):
            self.holds(MULTIPLY + JVP, """double row[2];
                return f_jacobian(2, a, x, row) == 21 && row[0] == 16 && row[1] == 26;""",
                       "jacobian", "--size", "x[n]", *rule)

    def test_second_derivatives(self):
        self.holds(MULTIPLY + JVP, """double gradient[2], h[4];
            f_hessian(2, a, x, gradient, h);
            return gradient[1] == 26 && h[0] == 6 && h[1] == 10 && h[2] == 10 && h[3] == 16;""",
                   "hessian", "--size", "x[n]", "--width", "2", *BY_VJP, *BY_JVP[2:])

    def test_a_second_pass_can_be_repeated(self):
        self.holds("""int null_shadows;
            void square(double *y) { *y *= *y; }
            void square_vjp(double *y, double *d_y) { *d_y *= 2 * *y; square(y); }
            double f(double y) { square(&y); return y; }""", """double d = 0;
            struct f_vjp_tape *tape;
            f_vjp_forward(3, &tape);
            f_vjp_reverse(tape, &d, 1), f_vjp_reverse(tape, &d, 1), f_vjp_free(tape);
            return d == 12;""", "vjp", "--split", "--rule", "vjp:square=square_vjp")

    def test_a_test_that_does_not_let_the_rule_take_null(self):
        plain = MULTIPLY.replace("if (d_a)", "").replace("*a, const double *x) {", "*data, const double *x) {")
        plain = plain.replace("double y[n];", "double y[n], a[4] = {data[0], data[1], data[2], data[3]};")
        for test in ("null_shadows += !d_a;", "if (!d_a || !d_x || !d_y) return;"):
            self.holds(plain.replace("null_shadows += !d_a;", test), """double d[2] = {0};
                return f_grad(2, a, x, d) == 21 && d[0] == 16 && d[1] == 26 && !null_shadows;""",
                       "grad", *BY_VJP)

    def test_width_in_place(self):
        source = """int null_shadows;
            void square(int n, const double *x, double *y) { while (n--) y[n] = x[n] * x[n]; }
            void square_jvp(int n, const double *x, const double *d_x, double *y, double *d_y) {
                for (int i = 0; i < n; i++) d_y[i] = 2 * x[i] * d_x[i];
                square(n, x, y);
            }
            """
        for f in ("void f(double *x, double *y) { double t = *x; square(1, &t, &t); *y = t; }",
                  "void f(double x[1], double y[1]) { square(1, x, y); }"):
            self.holds(source + f, """double u = 3, d[2] = {1, 2};
                f_jvp(&u, d, &u, d);
                return u == 9 && d[0] == 6 && d[1] == 12;""",
                       "jvp", "--width", "2", "--rule", "jvp:square=square_jvp")

    def test_the_size_of_an_entry_is_not_that_of_a_call(self):
        self.write("f.c", """int null_shadows;
            double first(const double x[1]) { return x[0] * x[0]; }
            static double first_vjp(const double *x, double *d_x, double d) {
                *d_x += 2 * x[0] * d;
                return first(x);
            }
            double f(const double *x) {
                double t = x[0];
                t = first(&t);
                return first(&t);
            }""")
        text = self.succeeds("grad", "f.c", "--size", "x[1000]", "--rule", "vjp:first=first_vjp")
        self.write("main.c", text + """int main(void) {
            static double x[1000] = {2}, d[1000];
            return f_grad(x, d) != 16 || d[0] != 32;
        }""")
        tools.must_run(tools.GCC, "-fsanitize=address", "main.c", "f.c", "-o", "program", cwd=self.folder)
        tools.must_run(self.folder / "program")

    def test_a_rule_that_cannot_take_null(self):
        self.write("f.c", MULTIPLY.replace("null_shadows += !d_a;", "").replace("if (d_a)", ""))
        self.fails(1, "(?s)is handed 'a', which has no shadow.*test that shadow against null",
                   "grad", "f.c", "-f", "f", *BY_VJP)


class Messages(CliTest):
    def test_the_expected_prototype_is_shown(self):
        self.write("f.c", """double g(double x) { return x; }
            void g_rule(double x, double *d_x, double d_return) { *d_x += 2 * x * d_return; }
            double f(double x) { return g(x); }""")
        self.fails(1, r"(?s)f.c:2:18: error.*double g_rule\(double x, double \*d_x, double d_return\)",
                   "grad", "f.c", "-f", "f", "--rule", "vjp:g=g_rule")

    def test_a_routine_on_arrays_is_never_offered_as_a_constant(self):
        self.write("solvers.h", "void solve(int n, double *x);")
        self.write("f.c", """#include <solvers.h>
            double f(double x) { solve(1, &x); return x; }""")
        for flag in ("-I", "-isystem"):
            said = self.run_adc("grad", "f.c", "--", flag, ".").stderr
            self.assertRegex(said, r"(?s)f.c:2:\d+: error: .*'solve'.*note: give 'solve' .* --rule vjp")
            self.assertNotIn("--const", said)
