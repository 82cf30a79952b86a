"""What --checkpoint saves, and the loops that it refuses."""
from cli import CliTest
import tools

HEAT = """#include <stdio.h>
#include <stdlib.h>
double heat(int steps, double rate, double *u) {
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < 99; i++)
            u[i] += rate * u[i - 1] * (u[i + 1] - u[i]);
        EXTRA;
    }
    return u[50];
}
"""


class Checkpoints(CliTest):
    def refuses(self, message, extra, *words):
        self.write("heat.c", HEAT.replace("EXTRA", extra))
        self.fails(1, f"(?s)heat.c:4:5: error: cannot checkpoint this loop: {message}",
                   "grad", "heat.c", "-f", "heat", "--checkpoint", "heat.c:4=5", *words)

    def test_malformed_options(self):
        for text in ("heat.c", "heat.c:4", "heat.c:4=0", ":4=2", "heat.c:x=2", "heat.c:4=2x"):
            self.fails(2, "is not FILE:LINE=N", "grad", "square.c", "--checkpoint", text)

    def test_line_without_a_loop(self):
        self.fails(1, "no loop starts on line 1 of 'square.c'",
                   "grad", "square.c", "--checkpoint", "square.c:1=2")

    def test_annotation_without_a_constant(self):
        self.write("bad.c", "#include <adc/annotate.h>\ndouble f(int n, double x) {\n"
                            "ADC_CHECKPOINT(n) while (n--) x *= x;\nreturn x; }\n")
        self.fails(1, "bad.c:3:1: error: ADC_CHECKPOINT goes in front of a loop", "grad", "bad.c")

    def test_state_of_unknown_extent(self):
        self.refuses("a snapshot must hold 'u', whose extent is not known.*--size", "")

    def test_side_effect(self):
        self.refuses("line 7 has a side effect", 'puts("step")', "--size", "u[100]")

    def test_allocation_that_outlives_a_step(self):
        self.refuses("it allocates or frees", "u = calloc(100, sizeof *u)", "--size", "u[100]")

    def run_heat(self, *words):
        """The most bytes of tape, and the derivatives."""
        self.write("heat.c", HEAT.replace("EXTRA", ""))
        self.write("count.h", "void *counted(unsigned long);\n#define ADC_MALLOC counted\n")
        self.write("main.c", """#include <stdio.h>
            #include <stdlib.h>
            double heat_grad(int, double, double *, double *, double *);
            static size_t total;
            void *counted(size_t bytes) { total += bytes; return malloc(bytes); }
            int main(void) {
                double u[100], d_u[100] = {0}, d_rate = 0;
                for (int i = 0; i < 100; i++)
                    u[i] = 1 + i % 7 * 0.1;
                double value = heat_grad(3000, 0.001, &d_rate, u, d_u);
                printf("%zu %a %a %.9g %.9g", total, value, u[20], d_rate, d_u[52]);
            }""")
        self.succeeds("grad", "heat.c", "--size", "u[100]", "-o", "out.c", *words)
        tools.must_run(tools.GCC, "-include", "count.h", "main.c", "out.c", "-o", "main",
                       cwd=self.folder)
        total, *numbers = tools.must_run(self.folder / "main").stdout.split()
        return int(total), numbers

    def test_same_derivative_in_less_memory(self):
        taped_bytes, taped = self.run_heat()
        for count in (1, 2, 20):
            snapshot_bytes, numbers = self.run_heat("--checkpoint", f"heat.c:4={count}")
            self.assertEqual(numbers, taped)
            self.assertLess(snapshot_bytes, taped_bytes / 50)

    def test_size_is_that_at_the_call(self):
        self.write("size.c", """#include <math.h>
            double f(double *u, int *left) {
                int n = *left;
                *left = 1;
                for (int t = 0; t < 5; t++)
                    for (int i = 1; i < n; i++)
                        u[i] *= sin(u[i - 1]);
                return u[3];
            }""")
        self.succeeds("check", "size.c", "--checkpoint", "size.c:5=2", "--size", "u[*left]",
                      "--set", "left=4", "--size", "left[1]")

    def test_split_with_a_computed_size(self):
        self.write("heat.c", HEAT.replace("EXTRA", "").replace("99", "steps"))
        self.succeeds("vjp", "heat.c", "--split", "--keep-arguments", "--verify",
                      "--checkpoint", "heat.c:4=2", "--size", "u[steps + 1]")
