"""Large input gets the right derivative up to the limits of docs/limits.md, and a message past them."""
import re

import large
import tools
from cli import CliTest

SWITCH_DRIVER = """#include <stdio.h>
    double f(double, long), f_grad(double, double *, long);
    int main(void) {
        for (long n = -400; n <= 400; n++) {
            double slope = 0, value = f_grad(3, &slope, n);
            if (value != f(3, n) || 3 * slope != value)
                printf("%ld ", n);
        }
    }"""


def function(*lines):
    return "\n".join(["double f(double x) {", *lines, "}", ""])


def chain(length):
    tests = [f"else if (x < {i + 1}) return {i + 1} * x;" for i in range(length)]
    return function("if (x < 0) return 0;", *tests, "return x;")


def long_sum(terms):
    return function("return x" + " + x" * (terms - 1) + ";")


def brackets(depth):
    return function(f"return {'(' * depth}x * x{')' * depth};")


def nested_loops(depth):
    return function("double y = 0;", *["for (int i = 0; i < (int)x - 2; i++)"] * depth,
                    "y += x * x;", "return y;")


def long_switch(kind):
    """It has ranges, shared labels, falls through, a default in the middle, and no order."""
    lines = []
    for i in range(100):
        low = (i * 37 % 100 - 50) * 5
        labels = [f"case {low}:", f"case {low} ... {low + 2}:", f"case {low}: case {low + 8}:"]
        lines.append(f"{labels[i % 3]} y += {i + 1} * x; {'break;' if i % 7 else ''}")
    lines.insert(40, "default: y -= x;")
    return "\n".join(["double f(double x, long n) {", "double y = 0;", f"switch (({kind})n) {{",
                      *lines, "}", "return y;", "}", ""])


def early_exits(count):
    """At 3, the last of them is taken."""
    steps = [f"y = y + x; if (y > {3 * count + 1}) return y * x;" for _ in range(count)]
    return function("double y = x;", *steps, "return 0;")


class Limits(CliTest):
    def slope_of(self, text):
        self.write("large.c", text)
        return self.slope_at_three("large.c", "-f", "f", name="f")

    def refuses(self, text, message):
        self.write("large.c", text)
        self.fails(1, message, "grad", "large.c", "-f", "f")

    def test_long_expression(self):
        self.assertEqual(self.slope_of(long_sum(10000)), 10000)
        self.refuses(long_sum(100000),
                     r"(?s)large.c:2:\d+: error: .*more than 50000 operators deep.*note: split it")

    def test_long_line_is_quoted_in_part(self):
        self.refuses(function("return x" + " + x" * 500 + " + y" + " + x" * 500 + ";"),
                     r"'y'\n\.\.\..{100}y.{200}\.\.\.\n {103}\^\n$")

    def test_brackets(self):
        self.assertEqual(self.slope_of(brackets(2000)), 6)
        self.refuses(brackets(2100), r"large.c:2:\d+: error: bracket nesting .* 2048")

    def test_nested_branches(self):
        self.assertEqual(self.slope_of(chain(1000)), 4)
        self.refuses(chain(2600), r"large.c:250\d:\d+: error: .*nested more than 2500 deep")

    def test_early_exits_do_not_nest(self):
        self.assertEqual(self.slope_of(early_exits(300)), 301 * 6)
        for command in (["grad"], ["hvp"], ["vjp", "--split"], ["grad", "-O0"]):
            sizes = []
            # All three lie on one side of the length at which functions are cut into parts.
            for count in (200, 400, 800) if "-O0" in command else (50, 100, 200):
                self.write("large.c", early_exits(count))
                output = self.succeeds(*command, "large.c")
                self.assertNotRegex(output, r"(?m)^ {16}if ")
                sizes.append(len(output))
            self.assertLess(sizes[2] - sizes[1], 2.2 * (sizes[1] - sizes[0]))

    def test_nested_loops(self):
        self.assertEqual(self.slope_of(nested_loops(32)), 6)
        self.refuses(nested_loops(65), r"large.c:67:\d+: error: loops are nested more than 64 deep")

    def test_chain_that_clang_would_be_slow_on(self):
        self.refuses(chain(10000), "large.c:5003:6: error: more than 5000 'else if's follow")

    def test_many_short_chains(self):
        others = [chain(100).replace(" f(", f" g{i}(") for i in range(60)]
        self.assertEqual(self.slope_of("".join(others) + chain(5)), 4)

    def test_long_switch(self):
        self.write("main.c", SWITCH_DRIVER)
        for kind in ("int", "unsigned", "long", "unsigned long"):
            with self.subTest(kind):
                self.write("large.c", long_switch(kind))
                self.succeeds("grad", "large.c", "--verify", "-o", "grad.c")
                tools.must_run(tools.GCC, "main.c", "large.c", "grad.c", "-o", "run",
                               cwd=self.folder)
                self.assertEqual(tools.must_run(self.folder / "run").stdout, "")

    def test_switch_with_more_cases_than_branches_may_nest(self):
        cases = [f"case {i}: return {i} * x;" for i in range(3000)]
        self.assertEqual(self.slope_of(function("switch ((int)x * 900) {", *cases, "}",
                                                "return 0;")), 2700)

    def test_many_methods_load_their_states_through_one_pointer(self):
        self.write("large.c", large.methods(72))
        self.write("main.c", """#include <stdio.h>
            double f_grad(double *x, double *d_x, int n);
            int main(void) {
                for (int method = 0; method < 36; method++) {
                    double x[] = {3, 5}, d_x[] = {0, 0};
                    double value = f_grad(x, d_x, method);
                    printf("%g %g %g\\n", value, d_x[0], d_x[1]);
                }
            }""")
        self.succeeds("grad", "large.c", "-f", "f", "-o", "grad.c")
        tools.must_run(tools.GCC, "main.c", "large.c", "grad.c", "-o", "run", cwd=self.folder)
        self.assertEqual(tools.must_run(self.folder / "run").stdout.splitlines(),
                         [f"{3 + 15 * k} {1 + 5 * k} {3 * k}" for k in range(1, 37)])

    def test_calls_that_double_at_each_level(self):
        lines = {}
        for depth in (30, 60):
            self.write("large.c", large.doubling(depth))
            lines[depth] = self.succeeds("grad", "large.c", "-f", "f").count("\n")
        self.assertLess(lines[30], 8000)
        self.assertLess(lines[60], 3 * lines[30])

    def test_large_callee_is_copied_only_where_that_gains(self):
        formula = " ".join(f"y = 0.5 * y + sin(y + {i}) / 1024;" for i in range(40))
        callers = [f"static double g{i}(double x, int mode) {{ return {i + 1} * big(x, mode); }}"
                   for i in range(6)]
        slopes = set()
        for mode, is_inlined in (("x > 0", False), ("1", True)):
            terms = " + ".join(f"g{i}(x + {i}, {mode})" for i in range(6))
            slope = self.slope_of("\n".join([
                "#include <math.h>", "static double big(double x, int mode) { double y = x;",
                formula, "if (mode) y += x * x; return y; }", *callers, function(f"return {terms};")]))
            slopes.add(round(slope, 6))
            self.assertEqual("big_" not in self.read("slope_grad.c"), is_inlined)
        self.assertEqual(slopes, {sum((i + 1) * 2 * (3 + i) for i in range(6))})

    def test_program_past_the_budget_for_inlining(self):
        links = [f"static double g{i}(double x) {{ return {i % 2 * 1.5 + 0.5} * g{i - 1}(x) + 1; }}"
                 for i in range(1, 3001)]
        self.assertEqual(self.slope_of("\n".join(["static double g0(double x) { return x * x; }",
                                                  *links, function("return g3000(x);")])), 6)

    def test_huge_function_is_called_by_its_wrapper(self):
        self.assertEqual(self.slope_of(function("double y = x * x;", *["y = y - x + 1;"] * 20000,
                                                "return y;")), 6 - 20000)
        self.assertRegex(self.read("slope_grad.c"), r"static double f_vjp\(")

    def test_messages_follow_the_order_of_the_files(self):
        names = [f"{i}.c" for i in range(8)]
        for i, name in enumerate(names):
            slow = "#include <math.h>\n#include <stdlib.h>\n" if i == 3 else "\n\n"
            self.write(name, f"{slow}int v{i} = {'absent' if i >= 3 else 0};\n")
        errors = self.run_adc("grad", "square.c", *names, "missing.c").stderr
        self.assertEqual(re.findall(r"^(.*): error", errors, re.M),
                         [f"{i}.c:3:10" for i in range(3, 8)] + ["adc"])
