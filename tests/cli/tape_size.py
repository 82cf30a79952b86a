"""The formula that --explain opens with, against the bytes that the gradient really takes."""
import re

import tools
from cli import CliTest

SOURCE = """#include <math.h>
#include <stdlib.h>
struct grid { int rows; };
__attribute__((noinline)) static double row(int length, double y) {
    for (int j = 0; j < length; j++)
        y = y * y / (1 + y * y) + 0.5;
    return y;
}
double f(int n, const struct grid *g, double x) {
    double y = x;
    BODY
    return y;
}
"""

MAIN = """#include <stdio.h>
#include <stdlib.h>
#include "out.c"
size_t taken;
int main(void) { double d = 0; f_grad(700, &(struct grid){300}, 0.5, &d); printf("%zu", taken); }
"""


class TapeSize(CliTest):
    def remarks(self, body):
        self.write("f.c", SOURCE.replace("BODY", body))
        result = self.run_adc("grad", "f.c", "-f", "f", "--wrt", "x", "--explain", "-o", "out.c")
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def assert_formula_holds(self, body, line):
        first, second = self.remarks(body).splitlines()[:2]
        formula = re.fullmatch(r"f.c:9:8: remark: the tape of 'f_grad' takes about (.*) bytes", first)[1]
        self.assertRegex(second, rf"f.c:{line}:\d+: remark: .* bytes of that are for")
        start = "static inline void *adc_take(adc_tape *tape, size_t count, size_t size) {"
        self.write("out.c", self.read("out.c").replace(start, start + "extern size_t taken; taken += count * size;"))
        self.write("main.c", MAIN)
        tools.must_run(tools.GCC, "main.c", "-lm", "-o", "main", cwd=self.folder)
        taken = int(tools.must_run(self.folder / "main").stdout)
        said = eval(formula.replace("^", "**").replace("g->rows", "300"), {"n": 700})
        self.assertAlmostEqual(said / taken, 1, delta=0.02, msg=formula)

    def test_a_rectangle(self):
        self.assert_formula_holds("for (int i = 1; i < n; i++) for (int j = 0; j < g->rows / 2; j++)"
                                  " y = sin(y) * x + y * y / 9;", 11)

    def test_a_triangle_across_a_call(self):
        self.assert_formula_holds("for (int i = 0; i < n; i++) y = row(2 * i + g->rows, y * x);", 5)

    def test_a_shadow(self):
        self.assert_formula_holds("""double *u = malloc(n * n * sizeof *u);
            for (int i = 0; i < n * n; i++) u[i] = x + i;
            y = u[g->rows] + u[0]; free(u);""", 11)

    def test_counts_that_depend_on_the_data(self):
        self.assertRegex(self.remarks("for (int i = 0; i < n; i++) do y = y * y + x; while (y < i);"),
                         r"about \d+\*n\*trips_11.*\n.*trips_11 is how often the loop on line 11 goes"
                         " round, which depends on the data")

    def test_no_tape(self):
        self.assertRegex(self.remarks("for (int i = 0; i < n; i++) y += sin(x * i);"),
                         "^f.c:9:8: remark: 'f_grad' needs no tape\n")
