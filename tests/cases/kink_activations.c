/* Smooth functions of one number at 0, each spelled with kinks in its own way. */
// at: 0 0 0 0 0 0 0 0
// at: -0.0 -0.0 -0.0 -0.0 -0.0 -0.0 -0.0 -0.0
// at: 0.5 -0.5 0.25 -1.5 2 -3 0.75 -0.25
#include <math.h>

static double relu(double z) { return z > 0 ? z : 0; }

static double softplus(double z) { return fmax(0, z) + log1p(exp(-fabs(z))); }

static double log_sigmoid(double z) { return fmin(z, 0) - log1p(exp(-fmax(z, -z))); }

static double identity(double z) { return relu(z) - relu(-z); }

static double sigmoid(double z) {
    double e = exp(-fabs(z));
    if (z <= 0)
        return e / (1 + e);
    return 1 / (1 + e);
}

static double odd_tanh(double z) {
    int sign = (z > 0) - (z < 0);
    double e = exp(-2 * fabs(z));
    return sign * 3 * ((1 - e) / (1 + e));
}

static double odd_asinh(double z) {
    double a = fabs(z);
    return copysign(1, z) * log(a + sqrt(a * a + 1));
}

static double three_ways(double z) {
    if (z > 0)
        return expm1(z);
    if (z < 0)
        return exp(z) - 1;
    return 0;
}

static double split_exp(double z) { return expm1(fmax(z, 0)) + fmin(0, exp(z) - 1); }

double f(const double *x) {
    return softplus(x[0]) + log_sigmoid(x[1]) + exp(identity(x[2])) + sigmoid(x[3]) +
           odd_tanh(x[4]) + odd_asinh(x[5]) + three_ways(x[6]) + split_exp(x[7]);
}
