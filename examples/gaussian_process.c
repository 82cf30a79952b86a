// A Gaussian process with a squared-exponential kernel, on CBLAS and LAPACKE.
#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// The negative log likelihood of y at the times t, without its constant. theta holds the logarithms
// of the signal's variance, the length scale and the noise's variance.
double misfit(int n, const double *t, const double *y, const double theta[3]) {
    double signal = exp(theta[0]), length = exp(theta[1]), noise = exp(theta[2]);
    double *k = malloc(sizeof *k * n * n), *z = malloc(sizeof *z * n), sum = INFINITY;
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++) {
            double r = (t[i] - t[j]) / length;
            k[i + j * n] = signal * exp(-0.5 * r * r) + (i == j) * noise;
        }
    if (LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, k, n) == 0) {
        memcpy(z, y, sizeof *z * n);
        cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, k, n, z, 1);
        sum = 0.5 * cblas_ddot(n, z, 1, z, 1);
        for (int i = 0; i < n; i++)
            sum += log(k[i + i * n]);
    }
    free(k);
    free(z);
    return sum;
}
