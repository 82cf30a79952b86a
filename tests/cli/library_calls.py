"""How calls to a library's routines fit into the rest of a derivative. BLAS is the library."""
import tools
from cli import CliTest

CBLAS = "#include <cblas.h>\n"


class LibraryCalls(CliTest):
    def holds(self, source, body, *words):
        """Runs a `main` with this body, which gives whether the derivative is right."""
        self.write("f.c", CBLAS + source)
        result = self.run_adc(*words, "f.c", "-f", "f", "--verify", "-o", "g.c", "--header", "g.h")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.write("main.c", f'#include "g.h"\nstatic int is_right(void) {{ {body} }}\n'
                             "int main(void) { return !is_right(); }")
        tools.must_run(tools.GCC, *tools.WARNINGS, "main.c", "f.c", "g.c", "-lopenblas", "-lm",
                       "-o", "program", cwd=self.folder)
        tools.must_run(self.folder / "program")
        return result.stderr

    def test_an_input_is_copied_only_if_an_output_overlaps_it(self):
        said = self.holds("""void f(int n, int step, const double *a, const double *x, double *y) {
                double sum = cblas_ddot(n, a, step, x, 1);
                for (int i = 0; i < n; i++) y[i] = sum;
            }""", """int right = 1;
            for (int step = -2; step <= 2; step += 4)
                for (int start = 0; start <= 3; start++) {
                    double a[5] = {2, 0, 3}, x[2] = {1, 1}, d_x[2] = {0}, d_y[2] = {1, 0};
                    f_vjp(2, step, a, x, d_x, a + start, d_y);
                    right &= d_x[step < 0] == 2 && d_x[step > 0] == 3;
                }
            return right;""", "vjp", "--wrt", "x", "--out", "y", "--explain")
        self.assertIn("needs no tape", said)

    def test_the_length_of_a_work_array_comes_from_the_call(self):
        for level in ("-O0", "-O2"):
            self.holds("""typedef struct { int rows, columns; double *a, *work; } Model;
                double f(const void *data, const double *x) {
                    const Model *m = data;
                    cblas_dgemv(CblasRowMajor, CblasNoTrans, m->rows, m->columns, 1, m->a,
                                m->columns, x, 1, 0, m->work, 2);
                    return cblas_dasum(m->rows, m->work, 2);
                }""", """double a[6] = {1, 2, 3, 4, 5, 6}, work[5], x[2] = {1, 1}, d[2] = {0};
                struct { int rows, columns; double *a, *work; } model = {3, 2, a, work};
                return f_grad(&model, x, d) == 21 && d[0] == 9 && d[1] == 12;""",
                       "grad", level, "--as", "data=Model", "--wrt", "x")

    def test_a_pointer_to_a_routine_and_a_position(self):
        self.holds("""double f(int which, const double *x) {
                __typeof__(cblas_dasum) *norms[] = {cblas_dasum, cblas_dnrm2};
                return norms[which](2, x, 1) * x[cblas_idamax(2, x, 1)];
            }""", """double x[2] = {3, -4}, d[2] = {0};
            return f_grad(0, x, d) == -28 && d[0] == -4 && d[1] == 11;""", "grad")

    def test_the_users_rule_comes_first(self):
        self.holds("""double flat(blasint n, const double *x, blasint step) { return n * step * *x; }
            double f(const double *x) { return cblas_dasum(2, x, 1); }""",
                   """double x[2] = {3, -4}, d[2] = {0};
            return f_grad(x, d) == 7 && d[0] == 2 && d[1] == 0;""",
                   "grad", "--rule", "like:cblas_dasum=flat")
