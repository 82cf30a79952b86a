/* Complex numbers mix with reals and other precisions, and their parts are assigned. */
// at: 0.5 1.25 0.75
// at: 2.0 0.1 -0.3
#include <tgmath.h>

double f(const double *x) {
    double complex z = __builtin_complex(x[0], x[1]), terms[2] = {1, x[2] * I};
    float complex unit = I;
    double real = x[2];
    z *= 2;
    z -= unit;
    z /= x[0];
    __imag__ z += x[2];
    real *= z;
    z = 1 / z + (x[0] - ~z) + (z != terms[0] ? terms[1] : -z);
    return fabs(exp(z)) + real * creal(pow(z, 2)) + cimag(cproj(z)) + (z ? x[0] : 0);
}
