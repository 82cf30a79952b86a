/* A squared p-norm is a square along each axis, so its curvature at the origin is never 0. */
// or: nan
// at: 0 0 3
#include <math.h>

double f(const double *x) {
    double p = (int)(x[2] + 0.5), sum = 0;
    for (int i = 0; i < 2; i++)
        sum += pow(fabs(x[i]), p);
    double norm = pow(sum, 1 / p);
    return norm * norm;
}
