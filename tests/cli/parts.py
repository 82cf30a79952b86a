"""A very long function is cut into short ones, which give the same values and right derivatives."""
import re

import large
import tools
from cli import CliTest

LONGEST_FUNCTION, LONGEST_PART = 4000, 1200  # In lines.
# The value must be the source's bit for bit, and the slope in one direction that of differences.
DRIVER = """#include <math.h>
    #include <stdio.h>
    double f(double *, int), f_grad(double *, double *, int);
    static double x[64], d_x[64];
    static double *at(double step) {
        for (int i = 0; i < 64; i++)
            x[i] = 0.9 + i / 500.0 + step * cos(i);
        return x;
    }
    int main(void) {
        double value = f_grad(at(0), d_x, 3), slope = 0;
        for (int i = 0; i < 64; i++)
            slope += d_x[i] * cos(i);
        double ahead = f(at(1e-7), 3), behind = f(at(-1e-7), 3);
        printf("%a %a %a %a", value, f(at(0), 3), slope, (ahead - behind) / 2e-7);
    }"""


def steps(count):
    return [f"v{a} += 0.01 * sin(v{b} * v{c});" for _, a, b, c in large.picks(count, large.SCALARS)]


class Parts(CliTest):
    def cut(self, source, *words):
        self.write("f.c", source)
        self.succeeds("grad", "f.c", "-f", "f", "-o", "out.c", *words)
        output = self.read("out.c")
        self.assertRegex(output, r"static ADC_NOINLINE void f_\w+_part2\(")
        for head, body in re.findall(r"(?m)^(.*\)) \{\n((?: .*\n|\n|\w+:.*\n)*)\}", output):
            self.assertLess(body.count("\n"), LONGEST_PART if "_part" in head else LONGEST_FUNCTION)

    def check_gradient(self, source, *words, flags=()):
        self.cut(source, *words)
        self.write("main.c", DRIVER)
        tools.must_run(tools.GCC, *tools.WARNINGS, *flags, "main.c", "f.c", "out.c", "-lm",
                       "-o", "run", cwd=self.folder)
        printed = tools.must_run(self.folder / "run").stdout
        value, expected_value, slope, expected_slope = map(float.fromhex, printed.split())
        self.assertEqual(value, expected_value)
        self.assertAlmostEqual(slope / expected_slope, 1, places=5)

    def test_reaction_rates(self):
        self.check_gradient(large.reactions(750))

    def test_loop_that_swaps_its_values_and_arrays(self):
        self.check_gradient(large.with_scalars([
            "double a[2] = {x[20], x[21]}, b[2] = {x[22], x[23]}, *old = a, *new = b;",
            "for (int i = 0; i < n; i++) {", *steps(500),
            "double *p = old, v = v0; new[0] = old[1] * v1; new[1] = old[0] + v2;",
            "old = new; new = p; v0 = v1; v1 = v;", "}", "v3 *= old[0] * old[1];"]))

    def test_nested_arms_without_a_heap(self):
        self.check_gradient(large.with_scalars([
            "if (x[0] > 0) {", "if (n > 2) {", *steps(300), "} else {", *steps(200), "}",
            *steps(100), "}", "v0 = sin(v0 * v1);"]), "--freestanding")

    def test_each_thread_has_its_own_state(self):
        scalars = [f"double v{k} = x[i + {k}];" for k in range(large.SCALARS)]
        self.check_gradient(large.entry([
            "double y[40], sum = 0;", "#pragma omp parallel for", "for (int i = 0; i < 37 + n; i++) {",
            *scalars, *steps(900), "y[i] = v0 * v1;", "}",
            "for (int i = 0; i < 37 + n; i++)", "    sum += y[i];"], "sum"),
            "--portable", "--", "-fopenmp", flags=["-fopenmp"])
        self.assertRegex(self.read("out.c"), r"struct f_\w*chunk\w*_state state")

    def test_switch(self):
        self.check_gradient(large.cases(6000))

    def test_state_of_a_recursive_function_is_not_on_the_stack(self):
        self.check_gradient(large.with_scalars(
            [*steps(900), "if (n > 0)", "    v0 += f(x, n - 1) * f(x, n - 2) / 1000;"]))
        self.assertRegex(self.read("out.c"), r"struct f_\w+_state \*state = adc_take\(")

    def test_ordinary_function_stays_whole(self):
        self.write("f.c", large.scalars(200))
        self.assertNotIn("_part", self.succeeds("grad", "f.c"))
