/* Classification macros, quiet comparisons and the functions with a second result. */
// absent: windows
// at: 0.6 -2.5 3.45
// at: 2.2 -1.5 -0.7
#define _GNU_SOURCE
#include <math.h>

double f(const double *x) {
    double s, c;
    int quotient, sign;
    sincos(x[0], &s, &c);
    double sum = s * c + remquo(x[2] * 3, x[0], &quotient) + lgamma_r(x[1], &sign);
    sum += significand(x[2]) + drem(x[2], x[0]) + jn(2, x[0]);
    int weight = (fpclassify(x[0]) == FP_NORMAL) + 2 * (fpclassify(1e-40f) == FP_SUBNORMAL) +
                 4 * !!isinf(-HUGE_VAL) + 8 * !!isunordered(x[0], NAN) + 16 * !!signbit(x[2]) +
                 32 * isgreater(x[0], 1) + 64 * islessgreater(x[0], x[1]) + !isnormal(0.0L);
    return sum * (weight + quotient % 8 + 2 * sign) * 0.01;
}
