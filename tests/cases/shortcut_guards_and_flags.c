/* Tests for equality that are no shortcuts, though both sides give the same value here: guards of
 * singular points, flags, and masks. Each keeps the derivative of its own branch. */
// at: 0 0 0 -1 0 1 1
// expect: 0 0 1 0 0 0 0
#include <math.h>

double f(const double *x) {
    double root = x[0] == 0 ? 0 : sqrt(x[0]);
    double length = x[0] == 0 && x[1] == 0 ? 0 : sqrt(x[0] * x[0] + x[1] * x[1]);
    double bump = x[1] == 0 ? 0 : exp(-1 / (x[1] * x[1]));
    double flagged = x[1] == 0 ? x[2] : 2 * x[4];
    double output = fmax(x[3], 0), masked = output != 0 ? x[4] * (1 + output) : 0;
    double gap = sqrt((x[5] - x[6]) * (x[5] - x[6]));
    if (x[5] == x[6])
        gap = 0;
    return root + length + bump + flagged + masked + gap;
}
