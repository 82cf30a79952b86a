/* Smooth functions whose second derivatives hide behind a root of zero. They are never 0. */
// or: nan
// at: 0 0 0 0
#include <math.h>

double f(const double *x) {
    double r = sqrt(x[2] * x[2]), square = x[3] * x[3];
    return cos(sqrt(x[0] * x[0] + x[1] * x[1])) + r * r + sqrt(square * square) + x[0];
}
