/* Variable-length arrays sized by the data and passed as parameters. */
// at: 2.5 1.25 -0.75
// at: 4.3 0.1 0.3
#include <math.h>

static void apply(int rows, int cols, double m[rows][cols], const double in[static cols],
                  double out[rows]) {
    for (int i = 0; i < rows; i++) {
        out[i] = 0.0;
        for (int j = 0; j < cols; j++)
            out[i] += m[i][j] * in[j];
    }
}

double f(const double *x) {
    int n = (int)x[0];
    double total = 0.0, in[n];
    for (int j = 0; j < n; j++)
        in[j] = x[0] / (j + 1);
    for (int rows = 1; rows <= 3; rows++) {
        double m[rows][n], out[rows];
        for (int k = 0; k < rows * n; k++)
            m[k / n][k % n] = sin(x[1] * (k / n + 1) + x[2] * (k % n));
        apply(rows, n, m, in, out);
        in[0] = out[sizeof out / sizeof out[0] - 1];
        total += out[0] * in[0];
    }
    return total;
}
