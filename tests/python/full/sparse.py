"""Sparse matrices agree with dense ones, though sizes and tables change between calls."""

import numpy
import scipy.optimize

from loaded import LoadedTest


class Sparse(LoadedTest):
    def test_hessian(self):
        valley = self.load_valley()
        for x in numpy.zeros(5), numpy.linspace(-1, 1, 5), numpy.linspace(-1, 1, 9):
            hessian = valley.hessian(x, 100, sparse=True)
            self.assertEqual((hessian.format, hessian.nnz), ("csr", 3 * x.size - 2))
            self.close(hessian.toarray(), scipy.optimize.rosen_hess(x))
        self.raises(ValueError, "'sparse' is", valley.hessian, x, 100, sparse="coo")

    def test_jacobian_through_a_table(self):
        source = """void f(int n, const double *x, int m, const int *at, double *y) {
            for (int i = 0; i < m; i++) y[i] = x[at[i]] * x[i]; }"""
        f = self.load(source, "f", sizes={"x": "n", "at": "m", "y": "m"})
        x = numpy.arange(1.0, 6)
        for table in [1, 2, 4], [3, 0, 0], [4, 4]:
            y = numpy.zeros(len(table))
            jacobian = f.jacobian(x, table, y, sparse="csc")
            self.assertEqual((jacobian.format, jacobian.nnz), ("csc", 2 * len(table)))
            self.close(jacobian.toarray(), f.jacobian(x, table))
            self.close(y, x[table] * x[: len(table)])
        self.close(
            f.hessian(x, [1, 1], sparse=True, cotangent=[2, 3]).toarray()[:2, :2], [[0, 2], [2, 6]]
        )
