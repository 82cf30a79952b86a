// The linear algebra that the examples share.
#ifndef LINEAR_SOLVE_H
#define LINEAR_SOLVE_H

#include <math.h>
#include <stdbool.h>

// Replaces b with the x of A x = b, and the lower triangle of A with its Cholesky factor. Returns
// false if the symmetric A is not positive definite.
static inline bool cholesky_solve(int n, double a[n][n], double b[n]) {
    for (int i = 0; i < n; i++) {
        for (int j = 0; j <= i; j++) {
            double sum = a[i][j];
            for (int k = 0; k < j; k++)
                sum -= a[i][k] * a[j][k];
            if (i == j && !(sum > 0))
                return false;
            a[i][j] = i == j ? sqrt(sum) : sum / a[j][j];
        }
        for (int k = 0; k < i; k++)
            b[i] -= a[i][k] * b[k];
        b[i] /= a[i][i];
    }
    for (int i = n - 1; i >= 0; i--) {
        for (int k = i + 1; k < n; k++)
            b[i] -= a[k][i] * b[k];
        b[i] /= a[i][i];
    }
    return true;
}

#endif
