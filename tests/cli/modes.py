"""Options that do not suit a derivative's mode, and what the modes promise about their output."""
from cli import CliTest
import tools

MODEL = """typedef struct { double mass; double *rest; } Body;
void pull(int n, const double *x, double *restrict y) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] * x[n - 1 - i];
}
double weigh(const Body *body) { return body->mass * body->rest[0]; }
"""


class Modes(CliTest):
    def setUp(self):
        super().setUp()
        self.write("model.c", MODEL)

    def test_wrong_usage(self):
        self.fails(2, "--width does not apply to 'grad'", "grad", "square.c", "--width", "2")
        self.fails(2, "--width is a positive number, not '0'", "jvp", "square.c", "--width", "0")
        self.fails(2, "--width is at most 64", "jvp", "square.c", "--width", "65")
        self.fails(2, "--split does not apply to 'hvp'", "hvp", "square.c", "--split")
        self.fails(2, "--keep-arguments needs --split", "vjp", "square.c", "--keep-arguments")
        self.fails(2, "forward or reverse, not 'up'", "jacobian", "square.c", "--direction", "up")

    def test_struct_with_a_width(self):
        self.fails(1, "model.c:6:8: error: --width: .* 'body' is neither",
                   "jvp", "model.c", "-f", "weigh", "--width", "2")

    def test_matrix_without_a_size(self):
        self.fails(1, r"model.c:2:6: error: the length of 'y' is not known.*--size 'y\[LENGTH\]'",
                   "jacobian", "model.c", "-f", "pull", "--size", "x[n]")

    def test_matrix_of_linked_data(self):
        self.fails(1, "model.c:6:8: error: 'body' cannot be laid out as rows or columns",
                   "jacobian", "model.c", "-f", "weigh", "--wrt", "body", "--size", "body[1]")

    def test_hessian_of_no_result(self):
        self.fails(1, "model.c:2:6: error: 'pull' has no floating output.*--out",
                   "hessian", "model.c", "-f", "pull", "--size", "x[n]")

    def test_matrix_that_would_leave_out_an_input(self):
        self.write("plain.c", """double f(double mu, double x[2]) { return mu * x[0] * x[1]; }
            double g(double mu, double x[2]) { x[0] = 1; return mu * mu; }""")
        for command in "hessian", "jacobian":
            self.fails(1, "plain.c:1:8: error: 'f' reads 'x', which would have no columns.*--wrt",
                       command, "plain.c", "-f", "f")
            self.succeeds(command, "plain.c", "-f", "f", "--wrt", "mu,x")
            self.succeeds(command, "plain.c", "-f", "f", "--wrt", "mu")
            self.succeeds(command, "plain.c", "-f", "g")

    def test_discarded_input(self):
        self.fails(1, "--discard: 'x' is not an output",
                   "jvp", "model.c", "-f", "pull", "--discard", "x")

    def test_taken_name_of_a_pass(self):
        self.write("more.c", "void square_vjp_free(void) {}\n")
        self.fails(1, "more.c:1:6: error: the name 'square_vjp_free' is taken",
                   "vjp", "square.c", "more.c", "-f", "square", "--split")

    def run_main(self, body, *flags):
        self.write("main.c", f'#include "out.h"\n#include <stdio.h>\n{body}')
        tools.must_run(tools.GCC, *flags, "main.c", "out.c", "-lm", "-o", "main", cwd=self.folder)
        return tools.run(self.folder / "main")

    def test_overlapping_arguments_of_a_jacobian(self):
        self.succeeds("jacobian", "model.c", "-f", "pull", "--size", "x[n]", "--size", "y[n]",
                      "-o", "out.c", "--header", "out.h")
        result = self.run_main("int main(void) { double x[3] = {0}, j[4];"
                               "pull_jacobian(2, x, x + 1, j); }")
        self.assertEqual(result.returncode, -6)
        self.assertRegex(result.stderr, r"^adc: \w+\.c:\d+: x and y overlap; pass a copy")

    def test_kept_arguments_make_the_tape_smaller(self):
        def tape_bytes(*words):
            self.succeeds("vjp", "model.c", "-f", "pull", "--split", "-o", "out.c",
                          "--header", "out.h", *words)
            self.write("count.h", "void *counted(unsigned long);\n#define ADC_MALLOC counted\n")
            return int(self.run_main("""#include <stdlib.h>
                static size_t total;
                void *counted(size_t bytes) { total += bytes; return malloc(bytes); }
                int main(void) {
                    static double x[9999], d_x[9999], y[9999], d_y[9999];
                    struct pull_vjp_tape *tape;
                    pull_vjp_forward(9999, x, d_x, y, d_y, &tape);
                    printf("%zu", total);
                }""", "-include", "count.h").stdout)

        self.assertLess(10 * tape_bytes("--keep-arguments"), tape_bytes())

    def test_gcc_can_name_what_is_cleared_in_aligned_storage(self):
        source = (tools.ROOT / "tests" / "cases" / "memory_typed_storage.c").read_text()
        self.write("model.c", source)
        self.succeeds("hessian", "model.c", "-f", "f", "--size", "x[4]", "--width", "1", "-o", "out.c")
        tools.must_run(tools.GCC, "-fsyntax-only", "out.c", cwd=self.folder)
