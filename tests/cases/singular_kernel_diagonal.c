/* A Matern 3/2 kernel matrix with a length scale for each axis. On the diagonal r is 0 for every
 * input, so it must add 0 to the derivatives. */
// at: 0.7 1.3
#include <math.h>

static const double X[4][2] = {{0, 1}, {1, 2}, {.5, .1}, {2, 2}};

double f(const double *x) {
    double s = 0;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            double a = (X[i][0] - X[j][0]) / x[0], b = (X[i][1] - X[j][1]) / x[1];
            double r = sqrt(3 * (a * a + b * b));
            s += (1 + r) * exp(-r);
        }
    return s;
}
