/* Loads of an n-panel influence system for m onset flows, by LU with partial pivoting. */
// size: n=200 m=4 k=0 x=n*n data=n*m
// small: n=37
#include <math.h>
#include <stdlib.h>

static int lu_factor(int n, double *a, int *piv) {
    for (int c = 0; c < n; c++) {
        int best = c;
        for (int r = c + 1; r < n; r++)
            if (fabs(a[r * n + c]) > fabs(a[best * n + c]))
                best = r;
        piv[c] = best;
        if (a[best * n + c] == 0.0)
            return -1;
        if (best != c) {
            for (int j = 0; j < n; j++) {
                double t = a[c * n + j];
                a[c * n + j] = a[best * n + j];
                a[best * n + j] = t;
            }
        }
        for (int r = c + 1; r < n; r++) {
            double f = a[r * n + c] /= a[c * n + c];
            for (int j = c + 1; j < n; j++)
                a[r * n + j] -= f * a[c * n + j];
        }
    }
    return 0;
}

static void lu_solve(int n, const double *a, const int *piv, double *b) {
    for (int i = 0; i < n; i++) {
        double s = b[piv[i]];
        b[piv[i]] = b[i];
        for (int j = 0; j < i; j++)
            s -= a[i * n + j] * b[j];
        b[i] = s;
    }
    for (int i = n - 1; i >= 0; i--) {
        double s = b[i];
        for (int j = i + 1; j < n; j++)
            s -= a[i * n + j] * b[j];
        b[i] = s / a[i * n + i];
    }
}

double objective(int n, int m, int k, const double *x, const double *data) {
    (void)k;
    double *a = malloc(sizeof(double) * n * n), *strength = malloc(sizeof(double) * n);
    int *piv = malloc(sizeof(int) * n);
    double load = 0.0;

    /* Each panel is dominated by the one that faces it, which is not on the diagonal. */
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            a[i * n + j] = x[i * n + j];
        a[i * n + (i + n / 3) % n] += 2.0 * sqrt(n);
    }
    if (lu_factor(n, a, piv) != 0) {
        load = HUGE_VAL;
        goto done;
    }
    for (int flow = 0; flow < m; flow++) {
        for (int i = 0; i < n; i++)
            strength[i] = data[flow * n + i];
        lu_solve(n, a, piv, strength);
        for (int i = 0; i < n; i++)
            load += strength[i] * strength[i];
    }
done:
    free(a);
    free(strength);
    free(piv);
    return load;
}
