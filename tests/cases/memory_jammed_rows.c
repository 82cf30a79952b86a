/* Rows that share a vector run four at a time, unless one row depends on another. The last input
 * gives the distance between rows, which may make them overlap. */
// at: 0.3 -0.7 11
// at: 0.4 0.2 3
// at: -0.6 0.5 0
#include <math.h>
#include <stdlib.h>

double f(const double *x) {
    int ld = (int)(x[2] + 0.5), n = 9 + (ld > 0), m = 10 + (ld > 0);
    double *a = malloc(128 * sizeof *a), *v = malloc(16 * sizeof *v), total = 0;
    for (int i = 0; i < 128; i++)
        a[i] = sin(x[0] * i + x[1]);
    for (int j = 0; j < 16; j++)
        v[j] = cos(x[1] * j);
    for (int i = 0; i < n; i++) {
        double weight = 0.1 * x[0] * i;
        for (int j = 0; j < m; j++)
            a[i * m + j] += weight * v[j];
        total += weight * a[i * m];
    }
    for (int i = n - 1; i > 0; i--)
        for (int j = 0; j < m; j++)
            a[i * ld + j] -= 0.1 * v[j] * a[(i - 1) * ld + j];
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            v[j] += 0.1 * x[1] * a[i * ld + j];
    for (int j = 0; j < 16; j++)
        total += v[j] * a[7 * j];
    free(a);
    free(v);
    return total;
}
