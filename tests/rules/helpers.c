/* The hvp of this needs each helper that has a rule, in both precisions. */
#include <math.h>

double needs_helpers(double x, double y) {
    float u = (float)x, v = (float)y;
    return lgamma(x) * tanh(x) * hypot(x, y) / y + lgammaf(u) * tanhf(u) * hypotf(u, v) / v;
}
