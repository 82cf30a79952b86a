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
        self.refuses("a snapshot must hold 'u', whose extent is not known.*--size",
                     "u[(int)u[0]] = 0")

    def test_a_member_of_many_structs(self):
        self.write("f.c", """struct s { double *u; };
            double f(struct s *s, int m) {
                for (int t = 0; t < 7; t++)
                    for (int j = 0; j < m; j++) s[j].u[0] *= s[j].u[0];
                return s->u[0]; }""")
        self.fails(1, "(?s)extent is not known.*keep each array in one block", "grad", "f.c", "-f", "f",
                   "--checkpoint", "f.c:3=2", "--size", "s[m]", "--size", "s[].u[1]")

    def test_a_member_of_an_array_within_one_struct(self):
        self.write("f.c", """typedef struct { int n; struct { double *u; } parts[2]; } Model;
            double f(Model *m, double k, int steps) {
                for (int t = 0; t < steps; t++)
                    for (int j = 0; j < 2; j++)
                        for (int i = 0; i < m->n; i++) m->parts[j].u[i] *= k;
                return m->parts[1].u[0];
            }""")
        for size in ([], ["--size", "m->parts[].u[m->n]"]):
            self.fails(1, "(?s)extent is not known.*keep each array in one block", "grad", "f.c", "-f", "f",
                       "--wrt", "k", "--scratch", "m->parts[].u", "--checkpoint", "f.c:3=3", *size)

    def test_lengths_from_the_footprint(self):
        self.write("f.c", """struct s { int n; double rate, *u, *u_new; };
            double f(struct s *s, int steps) {
                for (int t = 0; t < steps; t++) {
                    double *u = s->u, *u_new = s->u_new;
                    for (int i = 1; i < s->n - 1; i++)
                        u_new[i] = u[i] + s->rate * u[i] * (u[i - 1] - 2 * u[i] + u[i + 1]);
                    u_new[0] = u[0], u_new[s->n - 1] = u[s->n - 1];
                    s->u = u_new, s->u_new = u;
                }
                return s->u[1] * s->u[2];
            }""")
        self.write("main.c", """#include <stdio.h>
            #include "f.c"
            double f_grad(struct s *, double *d_rate, int);
            int main(void) {
                double u[5] = {1, 2, 0.5, 3, 1}, u_new[5], d_rate = 0;
                double value = f_grad(&(struct s){5, 0.05, u, u_new}, &d_rate, 9);
                printf("%.12g %.12g %.12g %.12g", value, d_rate, u[3], u_new[3]);
            }""")
        printed = []
        for words in ([], ["--checkpoint", "f.c:3=2"]):
            self.succeeds("grad", "f.c", "--wrt", "s->rate", "--verify", "-o", "out.c", *words)
            tools.must_run(tools.GCC, "-fsanitize=address", "main.c", "out.c", "-o", "main",
                           cwd=self.folder)
            printed.append(tools.must_run(self.folder / "main").stdout)
        self.assertIn("snapshots_u_new", self.read("out.c"))
        self.assertEqual(printed[0], printed[1])

    def test_side_effect(self):
        self.refuses("line 7 has a side effect", "u[0] = rand()", "--size", "u[100]")

    def test_allocation_that_outlives_a_step(self):
        self.refuses("it allocates or frees", "u = calloc(100, sizeof *u)", "--size", "u[100]")

    def test_a_step_may_count_threads(self):
        self.write("team.c", """double team(double x) {
            for (int t = 0; t < 4; t++) { double s = 0;
                #pragma omp parallel num_threads(3) reduction(+ : s)
                s += x;
                x = s; }
            return x; }""")
        self.assertEqual(self.slope_at_three("team.c", "--checkpoint", "team.c:2=2", "--", "-fopenmp",
                                             name="team"), 81)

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

    def test_arguments_that_overlap_or_are_read_only(self):
        self.write("f.c", """double f(const double *c, double *u) {
                double sum = 0, spare[4] = {1, 2, 3, 4}, *from = spare, *to = u, *swap;
                for (int t = 0; t < 5; t++) {
                    for (int i = 0; i < 4; i++)
                        to[i] = from[i] * c[i] + 0.25;
                    for (int i = 0; i < 4; i++)
                        sum += c[i] * c[i];
                    swap = from, from = to, to = swap;
                }
                u[0] = 0;
                return sum + u[1];
            }""")
        self.write("main.c", """#include <stdio.h>
            double f_grad(const double *, double *, double *, double *);
            int main(void) {
                static const double table[4] = {0.5, 0.25, 0.75, 1};
                double u[4] = {0.5, 0.25, 0.75, 1}, d_u[4] = {0}, d_table[4] = {0};
                f_grad(u, d_u, u, d_u);
                printf("%.9g %.9g ", d_u[0], d_u[1]);
                f_grad(table, d_table, u, d_u);
                printf("%.9g %.9g", d_table[0], d_table[1]);
            }""")
        checkpoint = ["--checkpoint", "f.c:3=2", "--size", "c[4]", "--size", "u[4]"]
        printed = []
        for words in ([], checkpoint):
            self.succeeds("grad", "f.c", "-o", "out.c", *words)
            tools.must_run(tools.GCC, "main.c", "out.c", "-o", "main", cwd=self.folder)
            printed.append(tools.must_run(self.folder / "main").stdout)
        self.assertEqual(*printed)

    def test_constant_that_a_later_write_may_reach(self):
        self.write("f.c", """void f(const double *c, double *y) { double u = 1;
            for (int t = 0; t < 50; t++) u *= u + c[t];
            y[(int)u] = u; }""")
        self.fails(1, "(?s)f.c:2:13: .*'c' may change after it, through 'y'.*restrict",
                   "grad", "f.c", "-f", "f", "--checkpoint", "f.c:2=2", "--size", "c[50]")
