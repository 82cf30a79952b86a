"""One run lists every obstacle, once; and output that could only abort is an error."""
import re

import tools
from cli import CliTest

APPLY = """static double twice(double x) { return 2 * x; }
static double cube(double x) { return x * x * x; }
double (*const *table(void))(double) { static double (*const all[])(double) = {twice, cube}; return all; }
static double apply(double (*g)(double), double x) {
    return g(x);
}
double f(double (*g)(double), int n, double x) { BODY }
"""


class Obstacles(CliTest):
    def errors(self, source, *words):
        """Each error as its line and its message, and then all that was said."""
        self.write("f.c", source)
        result = self.run_adc(*words, "f.c")
        self.assertEqual((result.returncode, result.stdout), (1, ""), result.stderr)
        found = re.findall(r"^f\.c:(\d+):\d+: error: (.*)", result.stderr, re.MULTILINE)
        return [f"{line}: {message}" for line, message in found], result.stderr

    def assert_errors(self, errors, *patterns):
        self.assertEqual(len(errors), len(patterns), errors)
        for error, pattern in zip(sorted(errors), patterns):
            self.assertRegex(error, pattern)

    def test_obstacles_of_every_kind(self):
        errors, said = self.errors("""static int calls, turns; double g(double), h(double);
            double k(double x) { __asm__(""); return x; }
            void f(int n, const double *x, double *y, double *w) {
                for (int i = 0; i < n; i++) w[i * i % n] = g(x[i * i % n]) + g(x[0]);
                y[n * n % 7] = h(w[n / 2]) * k(w[0]) * g(w[1]);
                calls++, turns++;
            }""", "jacobian", "-f", "f", "--wrt", "x", "--out", "y")
        self.assert_errors(errors, "2: inline assembly", "3: the length of 'x'",
                           "3: the length of 'y'", "4: .*'w', which has no shadow", "4: .*'g'",
                           "5: .*'h'", "6: 'calls' is static")
        self.assertIn("the same goes for 'turns'", said)
        options = said.splitlines()[-1]
        for option in (":g=RULE", ":h=RULE", ":k=RULE", "--scratch w", "--embed", "'y[LENGTH]'"):
            self.assertEqual(options.count(option), 1, options)

    def test_refusals_in_one_function(self):
        errors, _ = self.errors("""double f(double x) {
            _Atomic double a = x;
            x += a;
            for (int i = 0; i < 3; i++) { switch (i) { case 1: __asm__(""); break; } if (i) continue; }
            __asm__("");
            return x; }""", "grad", "-f", "f")
        self.assert_errors(errors, "2: .*_Atomic", "4: inline assembly")

    def test_harmless_calls_are_not_blamed(self):
        errors, _ = self.errors("""double g(double); void note(double), tick(void); double scale(void);
            double f(double x) { note(x); tick(); return g(x); }""", "grad", "-f", "f")
        self.assert_errors(errors, "2: .*'g'")

    def test_entries_that_share_an_obstacle(self):
        errors, said = self.errors("""double g(double), h(double);
            double a(double x) { return g(x); }
            double b(double x) { return g(x) * h(x); }
            double c(double x) { __asm__(""); return x; }
            double fine(double x) { return x; }""", "grad", "-f", "a", "-f", "fine",
                                   "-f", "b", "-f", "c")
        self.assert_errors(errors, "2: .*'g'", "3: .*'h'", "4: inline assembly")
        self.assertTrue(said.endswith("options to add are: --rule vjp:g=RULE --rule vjp:h=RULE\n"), said)

    def test_errors_in_several_files(self):
        self.write("a.c", "int a = y;\n")
        self.write("b.c", "int b = z;\n")
        self.fails(1, "(?s)a.c:1.*'y'.*b.c:1.*'z'", "grad", "a.c", "b.c", errors=2)

    def test_a_long_list_is_terse(self):
        names = [f"g{i}" for i in range(30)]
        errors, said = self.errors("".join(f"double {name}(double);" for name in names) +
                                   "\ndouble f(double x) { return " +
                                   " + ".join(f"{name}(x)" for name in names) + "; }", "grad", "-f", "f")
        self.assertEqual(len(errors), 30)
        self.assertEqual(said.count("add the file"), 10)
        self.assertEqual(said.splitlines()[-1].count("--rule"), 30)


class Aborts(CliTest):
    def generate(self, body, *words):
        self.write("f.c", "#include <stdlib.h>\n" + APPLY.replace("BODY", body))
        return self.run_adc("grad", "f.c", "-f", "f", "-o", "out.c", *words)

    def test_every_path_fails(self):
        for body, level in (("return apply(g, x);", "-O0"), ("return apply(g, x);", "-O2"),
                            ("if (n < 0) abort(); return n ? apply(g, x) : x * apply(g, -x);", "-O2")):
            result = self.generate(body, level)
            self.assertEqual(result.returncode, 1)
            self.assertRegex(result.stderr, "(?s)f.c:6:.* error: 'f_grad' would abort whenever.*--embed")
            self.assertFalse((self.folder / "out.c").exists())

    def test_one_call_always_fails(self):
        result = self.generate("return n ? apply(g, x) : x;")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, "(?s)f.c:6:.* warning: the output aborts if it gets here.*--embed")

    def test_output_that_can_run(self):
        for body, words in (("return apply(g, x);", ["--embed"]),
                            ("return apply(n ? twice : g, x);", ["-O0"]),
                            ("if (n) abort(); x *= x; abort(); return x;", [])):
            result = self.generate(body, *words)
            self.assertEqual(result.returncode, 0, result.stderr)
            self.assertNotIn("abort", result.stderr)

    def test_a_failure_names_its_file_and_way_out(self):
        name = 'a "b"%s??.c'
        path = self.write(f"deep/{name}", "double one(double x) { return x; }\n"
                          "double f(double (*g)(double), double x) { return g(x); }\n")
        output = self.succeeds("grad", path, "-f", "f")
        self.assertEqual(output, self.succeeds("grad", name, "-f", "f", cwd=path.parent))
        self.write("main.c", output + """static double other(double x) { return x; }
            double one(double x) { return x; }
            int main(void) { double d = 0; f_grad(other, 1, &d); }""")
        tools.must_run(tools.GCC, "-std=c11", "main.c", "-o", "main", cwd=self.folder)
        self.assertRegex(tools.run(self.folder / "main").stderr,
                         f"^adc: {re.escape(name)}:2: a call through a pointer .*; add the file")
