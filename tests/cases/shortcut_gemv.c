/* A matrix-vector product with all the shortcuts of the reference BLAS, through pointers. */
// at: 0 1 0 2 0 1 2
// at: 0 0 1 2 3 1 2
// at: 1 1 0 0 0 1 2
// at: 2 0 1 0 3 1 2
// at: 0.5 0.25 1 2 3 1 2
#include <string.h>

static const double A[] = {1, 2, 3, 4, 5, 7};

__attribute__((noinline)) static void gemv(int m, int n, double alpha, const double *a,
                                           const double *x, double beta, double *y) {
    if (m == 0 || n == 0 || (alpha == 0 && beta == 1))
        return;
    if (beta != 1) {
        if (beta == 0)
            memset(y, 0, m * sizeof *y);
        else
            for (int i = 0; i < m; i++)
                y[i] *= beta;
    }
    if (alpha == 0)
        return;
    for (int j = 0; j < n; j++) {
        if (x[j] == 0)
            continue;
        double scaled = alpha * x[j];
        for (int i = 0; i < m; i++)
            y[i] += scaled * a[i + j * m];
    }
}

double f(const double *x) {
    double y[2] = {x[5], x[6]};
    gemv(2, 3, x[0], A, x + 2, x[1], y);
    return (y[0] - 1) * (y[0] - 1) + y[0] * y[1] + 3 * y[1];
}
