/* Kinks of one product that is spelled in two ways, and a sign that has three values. */
// at: 0 1 0
// at: 0 -2 0
#include <math.h>

double f(const double *x) {
    double z = x[0], y = x[1], v = x[2], sign = v > 0 ? 1 : v < 0 ? -1 : 0;
    return fmax(-y * z, 0) + log1p(exp(-fabs(z * y))) + sign * sin(fabs(v));
}
