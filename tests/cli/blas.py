"""Calls to BLAS and LAPACK are differentiated with no option. See also full/blas_spellings.py."""
import math

import blas_test
import tools
from blas_test import FOLDER, ONE_THREAD, OPENBLAS

# Prints the value, the gradient and the tangents of edges.c, or only the tangents if given one more word.
EDGES_MAIN = """#include <stdio.h>
    #include <stdlib.h>
    double chosen_grad(int, const double *, double *);
    double chosen_jvp(int, const double *, const double *, double *);
    int main(int argc, char **argv) {
        double x[3] = {atof(argv[2]), atof(argv[3]), atof(argv[4])}, d_x[3] = {0}, slope;
        if (argc == 5) {
            printf("%.17g ", chosen_grad(atoi(argv[1]), x, d_x));
            printf("%.17g %.17g %.17g ", d_x[0], d_x[1], d_x[2]);
        }
        for (int i = 0; i < 3; i++) {
            chosen_jvp(atoi(argv[1]), x, (double[]){i == 0, i == 1, i == 2}, &slope);
            printf("%.17g ", slope);
        }
    }"""

LAYER = """#include <cblas.h>
    void layer(int n, const double *restrict a, const double *restrict x, double *restrict y) {
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, n, n, n, 1, a, n, x, n, 0, y, n);
    }"""


class Blas(blas_test.BlasTest):
    def test_every_routine_over_its_flags(self):
        self.generate()
        self.assertGreater(self.run_table(OPENBLAS), 10000)

    def run_edge(self, *words):
        return tools.run(self.folder / "edges", *words, env=ONE_THREAD)

    def assert_edge(self, words, *expected):
        numbers = [float(word) for word in self.run_edge(*words).stdout.split()]
        self.assertEqual(len(numbers), len(expected), words)
        for number, wanted in zip(numbers, expected):
            is_same = math.isnan(number) if math.isnan(wanted) else abs(number - wanted) < 1e-12
            self.assertTrue(is_same, (words, numbers))

    def test_failures_and_singular_points(self):
        for command in ("grad", "jvp"):
            self.succeeds(command, FOLDER / "edges.c", "-o", f"{command}.c")
        self.write("main.c", EDGES_MAIN)
        tools.must_run(tools.GCC, *tools.WARNINGS, "main.c", "grad.c", "jvp.c", *OPENBLAS, "-lm", "-o", "edges",
                       cwd=self.folder)
        self.assert_edge([0, 1, 2, 1], 14, *[4, -4, 4] * 2)
        self.assert_edge([1, 1, 2, 1], -3, *[math.nan] * 6)
        self.assert_edge([2, 1, 2, 4], 0, *[4, -4, 1] * 2)
        self.assert_edge([3, 1, 2, 4], 3, *[1, 0, 0] * 2)
        self.assert_edge([4, 0, 0, 0], 0, *[1, 0, 0] * 2)
        self.assert_edge([5, 2, 0, 2], 4, *[2, 0, 2] * 2)
        self.assert_edge([6, 2, 0, 2, "forward"], 1, 1, 1)
        self.assert_edge([7, 2, 0, 2, "forward"], *[math.nan] * 3)
        self.assertIn("tells its copies apart", self.run_edge(6, 2, 0, 2).stderr)
        self.assertIn("eigenvectors have no derivative", self.run_edge(7, 2, 0, 2).stderr)

    def test_a_copy_onto_itself_at_a_width(self):
        self.write("shift.c", """#include <cblas.h>
            void shift(double *x) { cblas_dcopy(2, x + 1, 1, x, 1); }""")
        self.write("main.c", self.succeeds("vjp", "shift.c", "--width", "2") + """int main(void) {
            double x[3] = {0}, d[6] = {1, 2, 3, 4, 5, 6};
            shift_vjp(x, d);
            return d[0] || d[1] || d[2] != 1 || d[3] != 2 || d[4] != 8 || d[5] != 10;
        }""")
        tools.must_run(tools.GCC, "main.c", *OPENBLAS, "-o", "shift", cwd=self.folder)
        tools.must_run(self.folder / "shift", env=ONE_THREAD)

    def test_a_solver_is_called_as_the_program_calls_it(self):
        self.write("solve.c", """#include <lapacke.h>
            int solve(double *a, double *b) {
                return LAPACKE_dgesv(LAPACK_COL_MAJOR, 2, 1, a, 2, (int[2]){0}, b, 2) +
                       LAPACKE_dposv(LAPACK_COL_MAJOR, 'L', 2, 1, a, 2, b, 2);
            }""")
        # LAPACKE refuses a NaN in B before it factors A.
        self.write("main.c", self.succeeds("grad", "solve.c") + """int main(void) {
            double a[4] = {4, 2, 2, 4}, b[2] = {__builtin_nan("")}, d_a[4] = {1, 2, 3, 4}, d_b[2] = {0};
            return solve_grad(a, d_a, b, d_b) != -14 || a[1] != 2 || d_a[1] != 2;
        }""")
        tools.must_run(tools.GCC, "main.c", *OPENBLAS, "-lm", "-o", "solve", cwd=self.folder)
        tools.must_run(self.folder / "solve", env=ONE_THREAD)

    def test_errors_are_at_the_users_call(self):
        self.write("layer.c", LAYER.replace("n, 1, a", "n, *a, a"))
        for words in (["--freestanding"], ["--target", "cuda"]):
            said = self.run_adc("grad", "layer.c", *words).stderr
            self.assertRegex(said, r"layer.c:3:9: error")
            self.assertNotIn("/adc/", said)

    def test_nothing_is_copied_unless_it_is_overwritten(self):
        self.write("layer.c", LAYER)
        text = self.succeeds("grad", "layer.c", "--wrt", "x", "--out", "y")
        self.assertNotRegex(text, "alloc|adc_tape|d_a\\b")
