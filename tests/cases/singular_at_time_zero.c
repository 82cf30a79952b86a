/* Each function is at its singular point at the first time, whatever the inputs are. */
// at: 0.7 0.4 4
#include <complex.h>
#include <math.h>

static const double times[] = {0, 1, 2, 0.5};

double f(const double *x) {
    double sum = 0;
    for (int i = 0; i < (int)(x[2] + 0.5); i++) {
        double t = times[i];
        sum += sin(sqrt(2 * x[0] * t)) + sin(cbrt(x[1] * t));
        sum += cos(x[1] * sqrt(1 - exp(-2 * x[0] * t))) + acos(cos(x[0] * t));
        sum += exp(-pow(t / x[0], x[1])) + acosh(1 + x[1] * t);
        sum += atan2(x[0] * t, x[1] * t) + creal(csqrt(x[0] * t * (1 + I)));
    }
    return sum;
}
