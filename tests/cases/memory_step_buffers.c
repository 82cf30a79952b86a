/* Steps allocate and free buffers of changing sizes, which the gradient gives one block each. */
// at: 0.5 0.25 0.75
// at: 0.9 -0.1 0.3
#include <stdlib.h>

double f(const double *x) {
    double y[3] = {x[0], x[1], x[2]};
    for (int t = 0; t < 9; t++) {
        int n = 2 + t * 5 % 7;
        double *powers = malloc(n * sizeof *powers), *sums = calloc(n, sizeof *sums);
        double mixed[n], wide[40];
        for (int i = 0; i < n; i++)
            powers[i] = i ? powers[i - 1] * y[i % 3] : x[0];
        for (int i = 0; i < n; i++)
            sums[i / 2] += powers[i] * powers[n - 1 - i];
        for (int i = 0; i < n; i++)
            wide[4 * i] = mixed[i] = sums[i] * sums[0] + powers[i];
        for (int i = 0; i < n; i++)
            y[i % 3] -= 0.05 * mixed[i] * wide[4 * (n - 1 - i)] + 0.01 * sums[i];
        double **rows = malloc(n * sizeof *rows);
        for (int i = 0; i < n; i++) {
            rows[i] = malloc((i + 1 + t) * sizeof **rows);
            for (int k = 0; k <= i; k++)
                rows[i][k] = k < i ? rows[i - 1][k] * y[k % 3] : powers[i];
        }
        y[0] += 0.1 * rows[n - 1][0] * rows[n - 1][n - 1];
        for (int i = 0; i < n; i++)
            free(rows[i]);
        free(rows);
        free(sums);
        free(powers);
    }
    return y[0] * y[1] + y[2];
}
