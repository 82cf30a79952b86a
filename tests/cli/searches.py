"""A tape grows with the hits of a search and the runs of a rare branch, not with the iterations."""
import tools
from cli import CliTest

HEAVY = "sin(a) * exp(a * y) * cos(a + y) * atan(a * y) * log(2 + a * a) * sin(a * a - y)"

SOURCE = f"""#include <math.h>
double pairs(double x) {{
    double at[400], y = 0.5;
    for (int i = 0; i < 400; i++)
        at[i] = i + x * sin(i);
    for (int t = 0; t < 2; t++) {{
        double sum = 0;
        for (int i = 0; i < 400; i++)
            for (int j = 0; j < i; j++) {{
                double a = at[i] - at[j];
                if (a * a < 1)
                    sum += {HEAVY};
            }}
        at[t] += 1e-3 * sum, y += 1e-2 * sum;
    }}
    return y;
}}
double events(double x) {{
    double y = 0;
    for (int t = 0; t < 20000; t++) {{
        y += 1e-3 * x;
        if (y > 1.00015) {{
            double a = y * x;
            y = 0.1 * {HEAVY};
        }}
    }}
    return y;
}}
"""

MAIN = """#include <stdio.h>
#include <stdlib.h>
static size_t taken;
static int failures;
#define ADC_MALLOC(size) (taken += (size), malloc(size))
#include "f.c"
#include "out.c"
static void check(double f(double), double gradient(double, double *), size_t most) {
    double d = 0, wanted = (f(0.3 + 1e-8) - f(0.3 - 1e-8)) / 2e-8;
    taken = 0;
    double value = gradient(0.3, &d);
    printf("%g, not %g; %zu bytes\\n", d, wanted, taken);
    failures += value != f(0.3) || !(fabs(d - wanted) < 1e-4 * fabs(wanted)) || taken >= most;
}
int main(void) {
    check(pairs, pairs_grad, 150000); /* There are 160,000 tests, and 400 hits. */
    check(events, events_grad, 20000 * 30); /* The branch has over 50 bytes to keep. */
    return failures;
}
"""


class Searches(CliTest):
    def test_misses_take_little_or_no_tape(self):
        self.write("f.c", SOURCE)
        self.write("main.c", MAIN)
        self.succeeds("grad", "f.c", "--verify", "-o", "out.c")
        tools.must_run(tools.GCC, "main.c", "-lm", "-o", "main", cwd=self.folder)
        tools.must_run(self.folder / "main")
