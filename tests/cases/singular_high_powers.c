/* Roots of high powers. Each is a square, so its curvature at zero is never 0. */
// or: nan
// at: 0 0 0 0 0 0 1
#include <math.h>

double f(const double *x) {
    double length2 = x[2] * x[2] + x[3] * x[3], square = x[5] * x[5];
    return sqrt(pow(x[0], 4)) + sqrt(x[1] * x[1] * x[1] * x[1]) + sqrt(length2 * length2) +
           pow(pow(fabs(x[4]), 3), 2.0 / 3) + sqrt(square * (square * x[6]));
}
