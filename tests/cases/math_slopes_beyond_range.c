/* Each function is in range and its own slope is not, but what it is composed with makes up for
 * that. */
// needs: ieee
// at: 401 400 1
#include <complex.h>
#include <math.h>

double f(const double *x) {
    double a = exp(x[0]), b = exp(x[1]), power = -1 - (x[2] < 0);
    double weights = a * pow(a + b, -1) + b * pow(a + 2 * b, power);
    return weights + creal(b * (1 / (a + b * I)));
}
