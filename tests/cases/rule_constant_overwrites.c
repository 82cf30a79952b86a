/* What a constant function stores has no derivative, even where the old value had one. */
// at: 2 3
// expect: 6 10
// flags: --const snap,cos
#include <math.h>

static void snap(double *v) { v[0] = v[0] * v[1]; }

double f(double *x) {
    double v[2] = {x[0], x[1]};
    double before = v[0] * v[0];
    snap(v);
    return before + v[0] * v[1] + x[0] * x[0] * x[1] / 2 - 4 * x[0] + 2 * x[1] + cos(x[0]);
}
