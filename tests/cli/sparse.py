"""Options that do not suit a sparse matrix, and what its functions do with bad input."""
import tools
from cli import CliTest

MODEL = """typedef short Index;
void pick(int n, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = 3 * x[(int)x[i]];
}
void link(int n, const int *to, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = x[i] * x[to[i]];
}
"""
SIZES = ["--size", "x[n]", "--size", "y[n]"]

# Failures jump back, and the output's blocks are counted.
PRELUDE = """#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
static jmp_buf back;
static int blocks, allowed = -1;
#define ADC_FAIL(message) (puts(message), longjmp(back, 1))
#define ADC_MALLOC(size) (allowed-- ? blocks++, malloc(size) : NULL)
#define ADC_FREE(block) (blocks--, free(block))
#define TRY(call) if (!setjmp(back)) call, puts("done")
#include "out.h"
#include "out.c"
"""


class Sparse(CliTest):
    def setUp(self):
        super().setUp()
        self.write("model.c", MODEL)

    def lines_from(self, main, *words):
        result = self.run_adc("jacobian", "model.c", "--sparse", "csr", *SIZES, *words, "--portable",
                              "--width", "1", "--direction", "forward", "-o", "out.c", "--header", "out.h")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.write("main.c", f"{PRELUDE}int main(void) {{{main}}}")
        tools.must_run(tools.GCC, *tools.WARNINGS, "-fsanitize=address", "main.c", "-lm", cwd=self.folder)
        return tools.must_run(self.folder / "a.out").stdout

    def test_wrong_usage(self):
        for status, message, *words in [
                (2, "--sparse is csr or csc, not 'coo'", "jacobian", "--sparse", "coo"),
                (2, "--sparse does not apply to 'grad'", "grad", "--sparse", "csr"),
                (2, "--index-type needs --sparse", "jacobian", "--index-type", "long"),
                (2, "--column-major is for a dense matrix", "hessian", "--sparse", "csc", "--column-major"),
                (2, "--freestanding has not", "jacobian", "--sparse", "csr", "--freestanding"),
                (2, "its only --target is c", "jacobian", "--sparse", "csr", "--target", "cuda"),
                (1, "'double' is no integer type", "jacobian", "--sparse", "csr", "--index-type", "double")]:
            self.fails(status, message, *words, "square.c")

    def test_a_name_that_is_taken(self):
        self.write("other.c", "int square_jacobian_pattern_free;")
        self.fails(1, "the name 'square_jacobian_pattern_free' is taken",
                   "jacobian", "square.c", "other.c", "-f", "square", "--sparse", "csr")

    def test_index_types(self):
        for name in "long", "unsigned long long", "int64_t", "size_t":
            self.succeeds("jacobian", "square.c", "--sparse", "csr", "--index-type", name,
                          "-o", "out.c", "--header", "out.h")
            self.assertIn(f"{name} *start;", self.read("out.h"))

    def test_a_subscript_that_moves_drops_no_entry(self):
        output = self.lines_from("""
            static double x[4], y[4], values[16], total;
            static struct pick_jacobian_pattern *p;
            p = pick_jacobian_pattern(4, x, y);
            x[1] = 3.5;
            TRY(pick_jacobian_sparse(4, x, y, p, values));
            for (int k = 0; k < p->nonzeros; k++) total += values[k] * (1 + p->column[k]);
            printf("%g", total);
            pick_jacobian_pattern_free(p);""", "-f", "pick")
        self.assertRegex(output, r"\A(done\n21|.*pattern.*\n0)\Z")

    def test_a_lagrangian_and_an_upwind_scheme(self):
        model = tools.ROOT / "tests" / "sparse" / "colours" / "samples.c"
        upwind = ["jacobian", "-f", "upwind", "--size", "u[n]", "--size", "r[n]"]
        for name, words in {
                "lagrangian": ["hessian", "-f", "problem", "--sparse", "csr", "--wrt", "x", "--out", "g",
                               "--size", "x[n]", "--size", "g[n-2]"],
                "by_rows": [*upwind, "--sparse", "csr"],
                "by_columns": [*upwind, "--sparse", "csc", "--width", "2"]}.items():
            self.succeeds(*words, model, "--name", name, "-o", f"{name}.c", "--header", f"{name}.h")
        tools.must_run(tools.GCC, *tools.WARNINGS, "-I.", f"-I{tools.HARNESS}", model,
                       model.with_name("samples_main.c"), "lagrangian.c", "by_rows.c", "by_columns.c",
                       "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")

    def test_a_rule_for_one_mode(self):
        self.write("rule.c", """void square(const double *x, double *y);
            void f(const double x[1], double y[1]) { square(x, y); }
            void back(const double *x, double *d_x, double *y, double *d_y) { *d_x += 2 * *x * *d_y, *d_y = 0; }""")
        source = self.succeeds("jacobian", "rule.c", "-f", "f", "--sparse", "csr", "--rule", "vjp:square=back")
        self.assertIn("by_rows", source)
        self.assertNotIn("= adc_sweeps_of(plan, 0)", source)

    def test_a_source_that_uses_its_own_pattern(self):
        self.write("whole.c", """#include "out.h"
            static double f(double x, double y) { return x * x + y; }
            int main(void) {
                struct f_jacobian_pattern *p = f_jacobian_pattern(0, 0);
                double values[2];
                f_jacobian_sparse(3, 1, p, values);
                return p->nonzeros != 2 || values[p->column[0]] != 6;
            }""")
        for _ in range(2):  # The second run finds the header of the first.
            self.succeeds("jacobian", "whole.c", "-f", "f", "--sparse", "csr", "--embed", "--portable",
                          "-o", "out.c", "--header", "out.h")
        tools.must_run(tools.GCC, "out.c", "-lm", cwd=self.folder)
        tools.must_run(self.folder / "a.out")

    def test_bad_input(self):
        output = self.lines_from("""
            static int to[40000] = {1, 1, 1};
            static double x[40000], y[40000], values[5] = {7};
            static struct link_jacobian_pattern *p;
            _Static_assert(sizeof p->rows == sizeof(short), "");
            p = link_jacobian_pattern(3, to, x, y);
            TRY(link_jacobian_sparse(4, to, x, y, p, values));
            TRY(link_jacobian_sparse(3, to, x, y, NULL, values));
            to[0] = 2;
            TRY(link_jacobian_sparse(3, to, x, y, p, values));
            printf("%g\\n", values[0]);
            to[0] = 1;
            TRY(link_jacobian_sparse(3, to, x, y, p, values));
            link_jacobian_pattern_free(p);
            TRY(link_jacobian_pattern(40000, to, x, y));
            TRY(link_jacobian_pattern(20000, to, x, y));
            static int limit;
            for (p = NULL; !p; limit++)
                if (allowed = limit, !setjmp(back))
                    p = link_jacobian_pattern(600, to, x, y);
            link_jacobian_pattern_free(p);
            printf("%d blocks", blocks);""", "-f", "link", "--index-type", "Index")
        self.assertRegex(output, r"\A.*made for another size of x.*\n.*the pattern is null.*\n"
                                 r".*pattern.*\n7\ndone\n"
                                 r".*rows or columns overflows the index type.*\n"
                                 r".*entries overflows the index type.*\n"
                                 r"(.*out of memory.*\n)+0 blocks\Z")
