// product_by_blas.c: one call of dgemm, for time_blas.c.
#include <cblas.h>

void product(int n, const double *a, const double *b, double *c) {
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a, n, b, n, 0, c, n);
}
