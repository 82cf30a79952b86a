/* Slopes far out in a tail or next to a pole, each scaled to be seen. */
// at: 1e155 0x1.fffffffffffffp-1 20 1e-200
// expect: 1e-2 0.67108864 2.16103747439 0.1
#include <math.h>

double f(const double *x) {
    return 1e308 * atan(x[0]) + 1e-8 * asin(x[1]) + 1e174 * erf(x[2]) + 1e-180 * pow(x[3], 0.1);
}
