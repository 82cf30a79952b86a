// edges.c: functions whose calls fail, or meet a point with no plain derivative.
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <string.h>

// x is a symmetric matrix of order 2, packed. The larger of its diagonal elements is found by BLAS.
double chosen(int which, const double x[3]) {
    double a[4] = {x[0], x[1], NAN, x[2]}, w[2];
    int pivots[2], info;
    switch (which) {
    case 0: // Tries again with a larger diagonal.
        info = LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2);
        if (info == 0)
            return a[3];
        a[0] = x[0] + 3, a[1] = x[1], a[3] = x[2] + 3;
        LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2);
        return info + a[0] * a[0] * a[3] * a[3];
    case 1: // Ignores a failure.
        LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', 2, a, 2);
        return a[3];
    case 2: // The determinant.
        a[2] = a[1];
        LAPACKE_dgetrf(LAPACK_COL_MAJOR, 2, 2, a, 2, pivots);
        return a[0] * a[3] * (pivots[0] == 1 ? 1 : -1);
    case 3:
        a[2] = a[1], w[0] = w[1] = x[0];
        info = LAPACKE_dgesv(LAPACK_COL_MAJOR, 2, 1, a, 2, pivots, w, 2);
        return info + w[0];
    case 4:
        return cblas_dnrm2(3, x, 1) + cblas_dasum(3, x, 1) + x[2 * cblas_idamax(2, x, 2)];
    case 5:
    case 6:
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', 2, a, 2, w);
        return which == 5 ? w[0] * w[1] : w[1];
    default:
        LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', 2, a, 2, w);
        return a[0];
    }
}
