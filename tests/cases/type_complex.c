/* Complex products, quotients and library functions give a real result. */
// at: 0.5 1.25 0.75
// at: 2.0 0.1 -0.3
#include <complex.h>

static double _Complex parallel(double _Complex a, double _Complex b) { return a * b / (a + b); }

double f(const double *x) {
    double _Complex z = x[0] + x[1] * I;
    for (int stage = 0; stage < 2; stage++) {
        z = parallel(z, 2.0 - I * x[2]);
        z *= cexp(I * x[2]);
        z += x[0];
    }
    double _Complex root = csqrt(z) * conj(z) + clog(z);
    return cabs(z) + carg(z) * creal(root) - cimag(root);
}
