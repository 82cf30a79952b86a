/* Long loops in the caller's array, whose length is not given: snapshots hold only what they write.
 */
// at: 0.5 1.25 0.75 0.3 0.9 0.2 1.5 0.4 0.8 0.1 0.6 1.7 1.1 0.35 0.45 0.15
// flags: --tape-budget 200
#include <math.h>
#include <string.h>

int size = 4, rounds = 19;

double f(double *x) {
    int n = size, steps = rounds;
    // Each step has a row of its own.
    for (int v = 0; v < n; v++) {
        for (int done = 0; done < v; done++) {
            double along = 0;
            for (int i = 0; i < n; i++)
                along += x[done * n + i] * x[v * n + i];
            for (int i = 0; i < n; i++)
                x[v * n + i] -= 0.1 * along * x[done * n + i];
        }
        for (int i = 0; i < n; i++)
            x[v * n + i] = sin(x[v * n + i]);
    }
    // The corner that the steps change shrinks, and the part of the first row grows.
    for (int k = 0; k < n; k++) {
        for (int i = k + 1; i < n; i++)
            for (int j = k; j < n; j++)
                x[i * n + j] += 0.3 * x[i * n + j] * x[k * n + j];
        for (int j = 0; j <= k; j++)
            x[j] *= cos(x[k * n + n - 1]);
    }
    // Two halves swap, and one row is copied.
    double *from = x, *to = x + 2 * n, sum = 0;
    for (int t = 0; t < steps; t++) {
        for (int i = 1; i < n - 1; i++)
            to[i] = 0.5 * from[i] + 0.3 * cos(from[i - 1] * from[i + 1]);
        memcpy(x + n, to, (n - 1) * sizeof *x);
        sum += x[n + 1] * x[3 * n];
        double *spent = from;
        from = to, to = spent;
    }
    x[3 * n] = sum * from[1];
    return sum * x[3 * n] * x[2 * n - 1];
}
