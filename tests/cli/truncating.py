"""What `adc truncate` refuses and warns of, and the precision report of `adc check`."""
import json
import re

import cli
import tools

CANCELLING = """#include <math.h>
double f(double x) {
    double square = x * x;
    double c = cos(x);
    double numerator = 1 - c;
    return numerator / square;
}
"""


class Options(cli.CliTest):
    def refuses(self, message, *words):
        self.fails(2, message, "truncate", "square.c", *words)

    def test_formats(self):
        self.refuses("'truncate' needs one format")
        self.refuses("'truncate' needs one format", "--to", "f16,bf16")
        self.refuses("unknown format 'bf15': the formats are .*; did you mean 'bf16'",
                     "--to", "bf15")
        for name in ("e1m3", "e5m0", "e12m3", "e8m53", "e4m3x", "e-4m3", "e99999999999999999999m2"):
            self.refuses(f"unknown format '{name}'.* X from 2 to 11", "--to", name)

    def test_widening(self):
        self.refuses("f64 is not narrower than f32", "--to", "f64", "--from", "f32")
        self.refuses("bf16 is not narrower than f16: it has 8 exponent", "--to", "bf16", "--from",
                     "f16")
        self.fails(1, "square.c:1:8: error: f64 is not narrower than the double that 'square'",
                   "truncate", "square.c", "-f", "square", "--to", "f64")
        self.fails(1, "square.c:1:8: error: 'square' has no float for --from to narrow",
                   "truncate", "square.c", "-f", "square", "--to", "f16", "--from", "f32")

    def test_combinations(self):
        self.refuses("--from is f16, f32, f64 or 'long double'", "--to", "e5m2", "--from", "bf16")
        self.refuses("--mode is op or mem", "--to", "f16", "--mode", "memory")
        self.refuses("--via-f32 needs a format that fits f32", "--to", "e9m3", "--via-f32")
        self.refuses("--saturate needs a format that is narrower", "--to", "f64", "--saturate")
        self.refuses("encodes only float and double", "--to", "e5m2", "--mode=mem", "--from=f16")
        self.refuses("at least 2 bits shorter than double", "--to", "e11m51", "--mode", "mem")
        self.refuses("--arrays reads no source", "--to", "f16", "--arrays")
        self.fails(2, "takes neither", "truncate", "--arrays", "--to", "f16", "--via-f32")
        self.fails(2, "converts float or double", "truncate", "--arrays", "--to", "f64")
        self.fails(2, "--saturate and --via-f32 need --to", "check", "square.c", "--saturate")
        self.fails(2, "in formats below f64", "check", "square.c", "--to", "f64")


class Programs(cli.CliTest):
    def refuses(self, message, source, *words):
        self.write("model.c", source)
        self.fails(1, message, "truncate", "model.c", "-f", "f", "--to", "bf16", "-o", "out.c",
                   *words)

    def test_a_call_with_no_body(self):
        self.refuses(r"(?s)model.c:2:\d+: error: cannot truncate call to 'drag': no definition"
                     r".*model.c:3:\d+: note: in the call to 'g' here.*--const drag",
                     """double drag(double);
                     static double g(double x) { return drag(x); }
                     double f(double x) { return g(x) * x; }""")
        output = self.succeeds("truncate", "model.c", "--to", "bf16", "--const", "drag")
        self.assertIn(" drag(x)", output)

    def test_other_ways_to_compute_out_of_sight(self):
        message = r"model.c:2:\d+: error: cannot truncate call to 'g'"
        self.refuses(message, "void g(double *);\nvoid f(double *x) { g(x); }")
        self.refuses(message, "void g(void *);\nvoid f(void *state) { g(state); }")
        self.refuses(message, "double t; void g(void);\ndouble f(void) { g(); return t * t; }")
        self.refuses("model.c:1:22: error: inline assembly",
                     'double g(double x) { __asm__(""); return x; }\n'
                     "double f(double x) { return g(x); }")
        self.refuses(r"model.c:1:\d+: error: a call through a pointer leads to a function that",
                     "double f(double (*g)(double), double x) { return g(x); }")

    def test_calls_that_compute_nothing_are_left_alone(self):
        self.write("model.c", """#include <stdio.h>
            #include <stdlib.h>
            void note(const char *, double); int pick(int);
            double f(double x) { note("x", x); printf("%g", x);
                                 return x * pick(1) * drand48(); }""")
        self.assertIn('note("x", x)', self.succeeds("truncate", "model.c", "--to", "f16"))

    def test_a_possible_target_fails_when_it_is_reached(self):
        self.write("model.c", """double hidden(double);
            static double good(double x) { return x * x; }
            static double bad(double x) { return hidden(x); }
            double f(int i, double x) { return (i ? bad : good)(x); }""")
        result = self.run_adc("truncate", "model.c", "--to", "bf16", "-o", "out.c")
        self.assertRegex(result.stderr,
                         r"model.c:3:\d+: warning: .*'hidden'.* fails if it gets here")
        self.write("main.c", """double f_truncate(int, double);
            double hidden(double x) { return x; }
            int main(int n, char **words) { return f_truncate(n > 1, 1.3) != 1.6796875; }""")
        tools.must_run(tools.GCC, "main.c", "out.c", "-o", "program", cwd=self.folder)
        tools.must_run(self.folder / "program")
        self.assertIn(".c:3: cannot truncate", tools.run(self.folder / "program", "bad").stderr)

    def test_a_callback_that_is_not_named(self):
        message = r"model.c:2:\d+: {}: the function that 'qsort' is handed is not truncated"
        self.refuses(message.format("error"), """#include <stdlib.h>
            void f(double *x, int (*by)(const void *, const void *)) { qsort(x, 2, 8, by); }""",
                     "--mode", "mem")
        result = self.run_adc("truncate", "model.c", "--to", "bf16")
        self.assertRegex(result.stderr, message.format("warning"))
        self.assertIn("qsort(", result.stdout)

    def test_steps_to_the_next_number(self):
        self.refuses(r"model.c:2:\d+: error: 'nextafter' would step by the wide type's last place",
                     "#include <math.h>\ndouble f(double x) { return nextafter(x, 2); }")

    def test_what_encoded_memory_would_break(self):
        for message, source in {
            "2:.* 'scanf' is handed memory that holds encoded values":
                '#include <stdio.h>\nint f(double *x) { return scanf("%lf", x); }',
            "1:.* cannot encode the initial values of 'rate', which may change":
                "double rate = 2;\ndouble f(double x) { return x * rate; }",
            "1:.* cannot encode 'rate', as its values are not known":
                "extern const double rate;\ndouble f(double x) { return x * rate; }",
            "2:.* the bits of an encoded value are not those":
                "long f(double x) { union { double d; long i; } u = {x};\nreturn u.i >> 52; }",
        }.items():
            self.refuses(f"model.c:{message}", source, "--mode", "mem")

    def test_codes_carry_no_derivative(self):
        self.succeeds("truncate", "--arrays", "--to", "e5m2", "-o", "arrays.c")
        self.write("model.c", """#include "arrays.c"
            float f(float x) { uint8_t code; e5m2_pack(1, &x, &code); e5m2_unpack(1, &code, &x);
                               return x; }""")
        self.fails(1, r"arrays.c:\d+:\d+: error: a value with a derivative is packed", "grad",
                   "model.c", "-f", "f")

    def test_every_function_shares_one_variant_of_a_callee(self):
        self.write("model.c", """
            static double g(double x, int n) { return n ? x * g(x, n - 1) : 1; }
            double f(double x, int n) { return g(x, n) + 1; }
            double h(double x, int n) { return g(x, n) * 2; }""")
        result = self.run_adc("truncate", "model.c", "--to", "f16", "--explain")
        self.assertIn("cache hit: 'g_f16' is used again", result.stderr)
        self.assertEqual(re.findall(r"^(?:static )?double (\w+)\(.*\{$", result.stdout, re.M),
                         ["g_f16", "f_truncate", "h_truncate"])


class Report(cli.CliTest):
    def report(self, source, *words):
        self.write("model.c", source)
        return json.loads(self.succeeds("check", "model.c", "--json", *words))["functions"]

    def test_the_cosine_is_to_blame_for_cancellation(self):
        self.write("model.c", CANCELLING)
        table = self.succeeds("check", "model.c", "--precision", "--set", "x=1e-3")
        self.assertRegex(table, r"f32 +4.6e-02 +0.4768371 +0.49999996")
        self.assertRegex(table, r"\n +1 +-4.6e-02 +-1.0e\+00 .* model.c:4: double c = cos\(x\);")
        self.assertRegex(table, r"underflow +model.c:3: double square")

    def test_a_function_with_no_derivative(self):
        self.write("model.c", """#include <math.h>
            double steps(double x) { return floor(x * 100.3) > 5; }
            float root(float x) { union { float f; int i; } u = {x * x};
                                  u.i = 0x1fbd1df5 + (u.i >> 1); return u.f * 1.1f; }""")
        result = self.run_adc("check", "model.c", "--to", "f16")
        self.assertEqual(re.findall(r"warning: ([\w ]+)", result.stderr), ["not ranking the lines"])
        self.assertRegex(result.stdout, r"(?s)steps: precision.*root: precision.*f16 +\d\.\de-0[45]")

    def test_shares_add_up_to_the_error_and_a_hang_is_a_row(self):
        scaled, settled = self.report("""static double bend(double x) { return x / (1.1 + x); }
            void scale(const double x[40], double y[2]) {
                y[0] = y[1] = 0;
                for (int i = 0; i < 40; i++)
                    y[i % 2] += bend(x[i]) * 0.3;
            }
            double settle(void) {
                double x = 0.5;
                while (x < 5000) x += 1;
                return x;
            }""", "--to", "f32,f16", "--timeout", "0.2")
        for column, row in enumerate(scaled["formats"]):
            total = sum(line["shares"][column] for line in scaled["lines"])
            self.assertGreater(row["error"], 0)
            self.assertAlmostEqual(total * (1 if row["value"] > row["reference"] else -1) /
                                   row["error"], 1, delta=0.01)
        self.assertEqual([line["line"] for line in scaled["lines"]], [5, 1])
        self.assertEqual([row["failure"] and row["failure"][:5] for row in settled["formats"]],
                         [None, "hangs"])
