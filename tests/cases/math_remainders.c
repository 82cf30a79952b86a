/* Remainders are differentiated in both dividend and divisor. */
// at: 6.61 1.61 0.59
// at: -5.2 2.2 -0.9
// at: 0.4 -1.5 1.1
#include <math.h>

double f(const double *x) {
    int quadrant;
    double phase = fmod(x[0], x[1]);
    double offset = remainder(x[0] * 1.5, x[1]);
    double reduced = remquo(x[0], x[2], &quadrant);
    return phase * phase + sin(offset) + (quadrant % 2 ? cos(reduced) : reduced);
}
