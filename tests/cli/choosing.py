"""Which functions are generated, and what the options say about them."""
import re

from cli import SQUARE, CliTest

OPAQUE = 'double opaque(double x) {\n    __asm__("" : "+m"(x));\n    return x;\n}\n'
CUBE = "double cube(double y) { return y * y * y; }\n"


class Choosing(CliTest):
    def generated(self, *words):
        return sorted(set(re.findall(r"^\w+ (\w+_grad)\(", self.succeeds("grad", *words), re.M)))

    def test_default_rule(self):
        self.write("many.c", SQUARE + CUBE + "static double hidden(double x) { return x; }\n"
                   "int count(int n) { return n; }\nint main(void) { return (int)hidden(0); }\n")
        self.assertEqual(self.generated("many.c"), ["cube_grad", "square_grad"])
        self.assertEqual(self.generated("many.c", "--wrt", "y"), ["cube_grad"])
        self.assertEqual(self.generated("many.c", "-f", "hidden", "-f", "hidden"), ["hidden_grad"])
        self.fails(1, "choose among 'square', 'cube' with -f", "grad", "many.c", "--name", "g")

    def test_a_name_need_only_belong_to_one_function(self):
        self.write("both.c", SQUARE + CUBE)
        both = ["both.c", "-f", "square", "-f", "cube", "--wrt"]
        self.assertEqual(self.generated(*both, "x,y"), ["cube_grad", "square_grad"])
        self.fails(1, "'z' is not a parameter of any of", "grad", *both, "x,z")
        self.fails(1, "'cube' has no input", "grad", *both, "x")

    def test_a_refused_function_is_skipped(self):
        self.write("mixed.c", OPAQUE + SQUARE)
        result = self.run_adc("grad", "mixed.c")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(result.stderr, r"mixed.c:2:\d+: warning: skipping 'opaque'")
        self.assertNotIn("error", result.stderr)
        self.assertIn("square_grad", result.stdout)
        self.assertNotIn("opaque", result.stdout)

    def test_each_caller_of_a_refused_function_is_skipped(self):
        self.write("shared.c", "double unknown(double);\n"
                   "static double walk(double x, int n) {"
                   "    return n ? walk(x, n - 1) : unknown(x); }\n"
                   "double a(double x) { return walk(x, 5); }\n"
                   "double b(double x) { return walk(x, 5); }\n" + SQUARE)
        result = self.run_adc("grad", "shared.c", "-O0")
        self.assertEqual(re.findall(r"skipping '(\w+)'", result.stderr), ["a", "b"])

    def test_a_refused_function_that_is_asked_for_is_an_error(self):
        self.write("mixed.c", OPAQUE + SQUARE)
        self.fails(1, r"mixed.c:2:\d+: error", "grad", "mixed.c", "-f", "square", "-f", "opaque")

    def test_generating_nothing_is_an_error(self):
        self.write("opaque.c", OPAQUE)
        self.fails(1, r"(?s)opaque.c:2:\d+: error.*the candidates were 'opaque'",
                   "grad", "opaque.c", errors=2)

    def test_preprocessor_options(self):
        self.write("include dir/scale.h", "#define SCALE (BASE + 1)\n")
        self.write("scaled.c", "#include <scale.h>\n"
                   "#if defined(OFF) || !defined(__ADC__)\n#error\n#endif\n"
                   "double square(double x) {"
                   "    return SCALE * x + x * (__STDC_VERSION__ == 199901); }\n")
        self.assertEqual(self.slope_at_three("scaled.c", "-I", "include dir", "-DBASE=4", "-DOFF",
                                             "-U", "OFF", "-std=c99"), 6)
        self.assertEqual(self.slope_at_three("scaled.c", "--", "-Iinclude dir", "-D", "BASE=1"), 2)

    def test_explain_changes_only_the_messages(self):
        self.write("loop.c", "double f(int n, double x) { while (n--) x *= x; return x; }\n")
        result = self.run_adc("grad", "loop.c", "--explain")
        self.assertRegex(result.stderr, r"loop.c:1:\d+: remark: ")
        self.assertEqual(result.stdout, self.succeeds("grad", "loop.c"))

    def test_stages(self):
        self.assertIn("variable", self.succeeds("ir", "square.c", "--stage", "parsed"))
        self.assertNotIn("variable", self.succeeds("ir", "square.c"))
        self.assertIn("function @square_grad(", self.succeeds("ir", "square.c", "--stage=grad"))
