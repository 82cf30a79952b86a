/* Each term overflows on the way to a finite value. */
// at: 800 2
// at: 400 2
#include <math.h>

double f(const double *x) {
    double z = x[0], a = x[1], low = exp(a), high = exp(z), c = cosh(z);
    float narrow = exp(z / 4);
    return a / (1 + exp(z * a)) + z * tanh(log1p(high)) / 100 + a / (c * c) + a * pow(c, -2) +
           pow(z, 3) / expm1(z * a) + exp(-a * high) + 1 / pow(1 + a * high, 1 / a) +
           low / (low + high) + a * atan(high) + 1 / (1 + narrow) + sqrt(exp(-z));
}
