/* An array declared in a loop body is initialised afresh each time. */
// at: 0.5 1.25 -0.75
// at: 2.0 0.1 0.3
#include <math.h>

static double energy(const double *v) { return v[0] * v[1] + v[2] * v[2] + v[3] * v[0]; }

double f(const double *x) {
    double total = 0.0;
    for (int i = 0; i < 3; i++) {
        double w = x[i], probe[4] = {w, cos(total)}, *slot = probe + 1 + i;
        *slot += w * x[(i + 1) % 3];
        total += energy(probe);
    }
    return total;
}
