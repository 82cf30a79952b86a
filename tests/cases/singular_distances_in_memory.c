/* Squared distances are stored, by a call, and rooted in a later loop. Those of the diagonal are 0
 * for every input. */
// at: 0.7 1.3 5
#include <math.h>

static const double points[5][2] = {{0, 1}, {1, 2}, {.5, .1}, {2, 2}, {1, 2}};

static double dot(const double *a, const double *b, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += a[i] * b[i];
    return sum;
}

double f(const double *x) {
    int n = (int)(x[2] + 0.5);
    double squares[25], sum = 0;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            double gap[2];
            for (int k = 0; k < n / 2; k++)
                gap[k] = (points[i][k] - points[j][k]) / x[k];
            squares[i * n + j] = dot(gap, gap, n / 2);
        }
    for (int i = 0; i < n * n; i++) {
        double r = sqrt(5 * squares[i]);
        sum += (1 + r + r * r / 3) * exp(-r);
    }
    return sum;
}
