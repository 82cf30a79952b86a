/* Quadratic drag, v * |v|, from rest. It is differentiable there, so the gradient must be right. */
// at: 0 0
// expect: 1 0
#include <math.h>

double f(const double *x) {
    double speed = sqrt(x[0] * x[0] + x[1] * x[1]);
    return x[0] - 0.1 * speed * x[0];
}
