/* fabs at zero and ties in fmax and fmin follow fixed conventions, and those at one place take
 * one side. */
// at: 0.0 0.0 0.0
// expect: 16 -8 11
// at: 1.5 1.5 -2.0
// expect: 18 -13 5
// at: 0.5 1.25 0.75
#include <math.h>

double f(const double *x) {
    double penalty = 2.0 * fabs(x[0]) + 13.0 * fabs(x[0] - x[1]);
    double upper = 3.0 * fmax(x[0], x[1]);
    double lower = 5.0 * fmin(x[1], x[2]);
    double hinge = 7.0 * fmax(x[2], 0.0) + 11.0 * fmin(x[2], 0.0) * (x[0] < 1.0);
    return penalty + upper + lower + hinge + 17.0 * fmax(0.0, x[2]);
}
