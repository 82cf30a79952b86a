"""The gradient of a long loop bounds its own memory, with no option, and says where it cannot."""

import tools
from cli import CliTest

SOURCE = """#include <math.h>
#include <stdlib.h>
typedef struct { int n; double *u, *next; } Rod;

static void advance(Rod *rod, double rate) {
    for (int i = 1; i < rod->n - 1; i++)
        rod->next[i] = rod->u[i] + rate * rod->u[i] * (rod->u[i - 1] - 2 * rod->u[i] + rod->u[i + 1]);
    double *spent = rod->u;
    rod->u = rod->next, rod->next = spent;
}

double f(int steps, double rate, Rod *rod) {
    LOOP { advance(rod, rate); EXTRA; }
    return rod->u[500] * rod->u[501];
}
"""

MAIN = """#include <stdio.h>
#include <stdlib.h>
static size_t total;
static void *counted(size_t bytes) { total += bytes; return malloc(bytes); }
#define ADC_MALLOC counted
#include "out.c"
static double u[1000], next[1000], d_u[1000], d_next[1000];
int main(void) {
    for (int i = 0; i < 1000; i++)
        u[i] = next[i] = 1 + i % 7 * 0.1;
    Rod rod = {1000, u, next}, d_rod = {0, d_u, d_next};
    double d_rate = 0, value = f_grad(20001, 0.0001, &d_rate, &rod, &d_rod);
    printf("%zu %a %a %d %.9g %.9g", total >> 20, value, rod.u[20], rod.u == u, d_rate, d_u[502]);
}
"""


class LongLoops(CliTest):
    def generate(self, loop, extra, *words):
        self.write("f.c", SOURCE.replace("LOOP", loop).replace("EXTRA", extra))
        result = self.run_adc("grad", "f.c", "-f", "f", "-o", "out.c", "--explain", *words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stderr

    def run_gradient(self, loop, *words):
        """The MiB that it allocates, and its numbers."""
        self.generate(loop, "", *words)
        self.write("main.c", MAIN)
        tools.must_run(tools.GCC, "-O1", "main.c", "-lm", "-o", "main", cwd=self.folder)
        total, *numbers = tools.must_run(self.folder / "main").stdout.split()
        return int(total), numbers

    def test_same_numbers_in_less_memory(self):
        counted = "for (int t = 0; t < steps; t++)"
        whole, expected = self.run_gradient(counted, "--tape-budget", "4G")
        self.assertGreater(whole, 150)
        for loop, words, most in [(counted, [], 20), (counted, ["--tape-budget", "200K"], 1),
                                  ("for (double t = 0; t < steps; t++)", [], 100)]:
            total, numbers = self.run_gradient(loop, *words)
            self.assertEqual(numbers, expected)
            self.assertLessEqual(total, most)

    def test_a_loop_that_cannot_run_again(self):
        self.assertIn("f.c:13:5: remark: loop keeps its whole tape: line 13 has a side effect",
                      self.generate("for (int t = 0; t < steps; t++)", "rod->u[0] = rand()"))

    def test_a_loop_in_a_large_callee(self):
        self.write("f.c", """#include <math.h>
            static void run(int n, int steps, double *u) {
                for (int t = 0; t < steps; t++)
                    for (int i = 1; i < n; i++) { double v = u[i - 1]; STEP u[i] = sin(u[i] * v); }
            }
            double f(int n, int steps, double *u) { CALLS return u[n - 1] * u[1]; }
            """.replace("STEP", "v = v * 0.5 + 0.25;" * 700).replace("CALLS", "run(n, steps, u);" * 2))
        result = self.run_adc("grad", "f.c", "-f", "f", "-o", "out.c", "--explain")
        self.assertRegex(result.stderr, "f.c:3:17: remark: loop taped in segments")

    def test_a_block_that_is_gone_afterwards(self):
        self.write("f.c", """#include <stdlib.h>
            void give_back(void *block);
            #define BODY(end) (int n, int steps, double x) { \\
                double *u = malloc(n * sizeof *u); \\
                for (int i = 0; i < n; i++) u[i] = x; \\
                for (int t = 0; t < steps; t++) for (int i = 0; i < n; i++) u[i] *= u[n - 1 - i]; \\
                double first = u[0]; \\
                end; \\
                return first; }
            double moved BODY(u = realloc(u, 999); free(u))
            double given BODY(give_back(u))
            """)
        result = self.run_adc("grad", "f.c", "--const", "give_back", "--tape-budget", "8", "-o", "out.c")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.write("main.c", """#include <stdio.h>
            #include "out.c"
            void give_back(void *block) { free(block); }
            int main(void) {
                double d_x[2] = {0};
                moved_grad(1, 10, 1, d_x);
                given_grad(1, 10, 1, d_x + 1);
                printf("%g %g", d_x[0], d_x[1]);
            }""")
        tools.must_run(tools.GCC, "-fsanitize=address", "main.c", "-lm", "-o", "main", cwd=self.folder)
        self.assertEqual(tools.must_run(self.folder / "main").stdout, "1024 1024")

    def test_malformed_budget(self):
        for text in ("0", "-1", "M", "4T", "4MB", "99999999999G"):
            self.fails(2, "--tape-budget is a number of bytes",
                       "grad", "square.c", "--tape-budget", text)
