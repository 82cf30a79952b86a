/* Smooth functions of two numbers, spelled with kinks in several orders, where the two are equal.
 */
// at: 1 1
// at: 0 0
// at: 0.5 2
#include <math.h>

double f(const double *x) {
    double a = x[0], b = x[1], c = 2 * x[0] + 1, d = 1 + x[0] + x[1];
    double log_sum = fmax(a, b) + log1p(exp(-fabs(b - a)));
    double sum = fmin(b, a) + 2 * fmax(a, b) + fmin(a, b);
    double high = a > b ? a : b, low = a < b ? a : b;
    return log_sum + sum * sum + high * low + fdim(c, d) - fdim(d, c) + fabs(a - b) * fabs(d - c);
}
