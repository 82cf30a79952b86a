"""The table of BLAS and LAPACK calls in the other spellings, precisions, orders and libraries."""
import blas_test
from blas_test import OPENBLAS

CHECKED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]

LARGEST_EIGENVALUE = """#include <lapacke.h>
    double largest(const double x[3]) {
        double a[4] = {x[0], x[1], 0, x[2]}, w[2];
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', 2, a, 2, w);
        return w[1];
    }"""


class Spellings(blas_test.BlasTest):
    def test_second_order(self):
        self.generate("SECOND_ORDER", options=["--verify"])
        self.assertGreater(self.run_table(OPENBLAS), 10000)

    def test_fortran_in_single_precision(self):
        self.generate("FORTRAN", "SINGLE")
        self.assertGreater(self.run_table(["-llapack", "-lblas"], *CHECKED), 5000)

    def test_workspaces_and_two_directions(self):
        self.generate("WORK", "WIDTH=2", options=["--width", "2"])
        self.assertGreater(self.run_table(OPENBLAS), 10000)

    def test_a_library_that_has_only_cblas(self):
        self.generate("ONLY_BLAS", options=["-O0"])
        self.assertGreater(self.run_table(["-lgslcblas"]), 10000)

    def test_a_program_that_links_only_lapack(self):
        self.generate("ONLY_LAPACK", "SECOND_ORDER")
        self.assertGreater(self.run_table(["-llapacke"]), 200)
        hidden = [f"-Dd{stem}_=missing_{stem}" for stem in ("axpy", "gemm", "symm", "trmv", "trsv", "trmm", "trsm")]
        self.assertGreater(self.run_table(["-llapacke"], *hidden), 200)

    def test_check_lets_a_derivative_fail_at_a_kink(self):
        self.write("largest.c", LARGEST_EIGENVALUE)
        self.assertIn("largest: ok", self.succeeds("check", "largest.c", "--", *OPENBLAS))
