/* Rules get null for a constant array, and work on the shadows of every direction where they lie.
 */
// at: 0.5 1.25 -0.75
// flags: --rule vjp:multiply=multiply_vjp --rule jvp:multiply=multiply_jvp --size x[3]
#include <stdlib.h>
#include <string.h>

static const double table[9] = {1, 2, 3, -1, 0.5, 2, 0.25, 1, -2};

static void multiply(int n, const double *a, const double *x, double *y) {
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++)
            sum += a[i * n + j] * x[j];
        y[i] = sum;
    }
}

// The comparison with the table shows that a constant's shadow is null.
void multiply_vjp(int n, const double *a, double *d_a, const double *x, double *d_x, double *y,
                  double *d_y) {
    multiply(n, a, x, y);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            if (d_a)
                d_a[i * n + j] += d_y[i] * x[j];
            if (d_x)
                d_x[j] += a[i * n + j] * d_y[i] * (d_a && a[0] == table[0] ? 100 : 1);
        }
    memset(d_y, 0, n * sizeof *d_y);
}

void multiply_jvp(int n, const double *a, const double *d_a, const double *x, const double *d_x,
                  double *y, double *d_y) {
    multiply(n, a, x, y);
    if (d_x)
        multiply(n, a, d_x, d_y);
    else
        memset(d_y, 0, n * sizeof *d_y);
    for (int i = 0; d_a && i < n * n; i++)
        d_y[i / n] += d_a[i] * x[i % n];
}

double f(const double *x) {
    double y[3], z[3], w[3], outer[9];
    multiply(3, table, x, y);
    for (int i = 0; i < 9; i++)
        outer[i] = y[i / 3] * x[i % 3];
    multiply(3, outer, table, z);
    multiply(3, outer, z, w);
    return w[0] * w[1] + w[2] * y[1];
}
