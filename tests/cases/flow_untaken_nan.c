/* Branches not taken hold expressions that would be NaN or infinite. */
// at: -0.5 0.0 2.0
// at: 2.0 0.6 0.3
#include <math.h>

static double sinc(double t) { return fabs(t) < 0.05 ? 1.0 - t * t / 6.0 : sin(t) / t; }

double f(const double *x) {
    double total = x[0] > 0.0 ? sqrt(x[0]) * log(x[0]) : x[0] * x[2];
    for (int i = 0; i < 3; i++) {
        if (fabs(x[i]) < 0.9)
            total += acos(x[i]);
        else
            total += acosh(fabs(x[i]));
    }
    return total * sinc(x[1]);
}
