"""A buffer that each step allocates is not kept for every step, and nor is its shadow."""
import tools
from cli import CliTest

PRELUDE = """#include <math.h>
#include <stdlib.h>
#include <string.h>
#define APART __attribute__((noinline)) static
int n = 3, capacity = 4096, steps = 300;
#define WORK(d) \\
    for (int i = 0; i < n; i++) d[i] = -k * y[i] * y[(i + 1) % n]; \\
    for (int i = 0; i < n; i++) y[i] += 1e-2 * d[i] * d[n - 1 - i]
APART void work(double *d, double *y, double k) { WORK(d); }
typedef struct { int size; double *cells; } Space;
APART Space *space_new(int size) {
    Space *space = malloc(sizeof *space);
    *space = (Space){size, malloc(size * sizeof(double))};
    return space;
}
APART void work_in(const Space *space, double *y, double k) { WORK(space->cells); }
APART void space_free(Space *space) { free(space->cells); free(space); }
"""

STEPS = {
    "constant": "double *d = malloc(4096 * sizeof *d); WORK(d); free(d);",
    "tested": "double *d = malloc(capacity * sizeof *d); if (!d) abort(); WORK(d); free(d);",
    "growing": "double *d = malloc((3 + 13 * t) * sizeof *d); WORK(d); free(d);",
    "rare": "if (t % 3) { double *d = malloc(capacity * sizeof *d); work(d, y, k); free(d); }",
    "zeroed": """double *d = calloc(capacity, sizeof *d);
        for (int i = 0; i < n; i++) d[(i + t) % 2] += k * y[i];
        for (int i = 0; i < n; i++) y[i] -= 1e-3 * d[i] * (1 + d[n - 1 - i]);
        free(d);""",
    "aligned": "double *d = aligned_alloc(64, capacity * sizeof *d); WORK(d); free(d);",
    "indices": """int *to = malloc(capacity * sizeof *to);
        for (int i = 0; i < n; i++) to[i] = (i + t) % n;
        for (int i = 0; i < n; i++) y[i] -= 1e-2 * k * y[to[i]] * y[to[n - 1 - i]];
        free(to);""",
    "array": "double d[4096]; WORK(d);",
    "cleared": "double d[4096] = {0}; d[t % n] = k * y[0]; y[1] += 1e-2 * d[0] * y[t % n];",
    "variable": "double d[capacity]; WORK(d);",
    "handed": "double d[capacity - t]; work(d, y, k);",
    "small_or_large": """double small[8], *d = capacity <= 8 ? small : malloc(capacity * sizeof *d);
        WORK(d);
        if (d != small) free(d);""",
    "rows": """double *r[3];
        for (int i = 0; i < n - t % 2; i++) {
            double *last = i ? r[i - 1] : y, *d = r[i] = malloc(capacity * sizeof *d);
            for (int j = 0; j < n; j++) d[j] = k * last[j] * last[(j + 1) % n];
        }
        for (int i = 0; i < n - t % 2; i++) { y[i] -= 1e-2 * r[i][i] * r[0][i]; }
        for (int i = 0; i < n - t % 2; i++) free(r[i]);""",
    "unwritten_member": """struct { double set, zero; } *d = calloc(capacity, sizeof *d);
        for (int i = 0; i < n; i++) d[i].set = k * y[i];
        for (int i = 0; i < n; i++) y[i] -= 1e-2 * d[n - 1 - i].set * (1 + d[i].zero) * y[i];
        free(d);""",
    "on_the_stack": """Space s = {capacity, malloc(capacity * sizeof(double))};
        work_in(&s, y, k);
        free(s.cells);""",
    "object": "Space *s = space_new(capacity); work(s->cells, y, k); space_free(s);",
}

FUNCTIONS = """
double NAME(double k) {
    double y[3] = {k, 0.4, 1};
    for (int t = 0; t < steps; t++) { STEP }
    return y[0] + y[1];
}
APART void NAME_step(double *y, double k, int t) { (void)t; STEP }
double NAME_called(double k) {
    double y[3] = {k, 0.4, 1};
    for (int t = 0; t < steps && y[0] < 100; t++)
        NAME_step(y, k, t);
    return y[0] + y[1];
}
"""

MAIN = """#include <stdio.h>
#include "f.c"
size_t __sanitizer_get_current_allocated_bytes(void);
static size_t most;
void __sanitizer_free_hook(void *block) {
    size_t now = block ? __sanitizer_get_current_allocated_bytes() : 0;
    most = now > most ? now : most;
}
#define CHECK(f) { \\
    double f##_grad(double, double *), d = 0, wanted = (f(0.3 + 1e-6) - f(0.3 - 1e-6)) / 2e-6; \\
    most = 0; \\
    if (f##_grad(0.3, &d) != f(0.3) || !(fabs(d - wanted) < 1e-6 * fabs(wanted))) \\
        printf(#f ": %g, not %g\\n", d, wanted); \\
    if (most < 10000 || most > 600000) \\
        printf(#f ": %zu bytes\\n", most); }
int main(void) { CHECKS }
"""


class StepBuffers(CliTest):
    def test_memory_does_not_grow_with_the_buffers(self):
        """Keeping the buffers would take 4.8 MB or more."""
        self.write("f.c", PRELUDE + "".join(FUNCTIONS.replace("NAME", name).replace("STEP", step)
                                            for name, step in STEPS.items()))
        names = [*STEPS, *(f"{name}_called" for name in ("constant", "array", "handed", "rows"))]
        self.write("main.c", MAIN.replace("CHECKS", "".join(f"CHECK({name})" for name in names)))
        self.succeeds("grad", "f.c", *(word for name in names for word in ("-f", name)), "--verify",
                      "-o", "out.c")
        tools.must_run(tools.GCC, *tools.WARNINGS, "-fsanitize=address", "-DADC_SPARE_BYTES=0",
                       "main.c", "out.c", "-lm", "-o", "main", cwd=self.folder)
        self.assertEqual(tools.must_run(self.folder / "main").stdout, "")
