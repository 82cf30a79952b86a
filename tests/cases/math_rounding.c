/* Rounding and integer conversion contribute no derivative, even at a step. */
// at: 2.3 -1.7 0.6
// at: 2.0 -1.5 0.5
// expect: 6 1 -12
#include <math.h>

double f(const double *x) {
    int cell = x[0];
    double below = floor(x[0]), above = ceil(x[1]);
    double steps = round(x[1]) + trunc(x[1]) + rint(x[1]) + nearbyint(x[1]);
    long counts = lround(x[1]) + lrint(x[2]) + llround(x[2]) + llrint(x[1]);
    cell += x[2];
    return (x[0] - below) * (cell + 4) + (x[1] - above) + (steps + counts - 2) * x[2] + (int)x[0];
}
