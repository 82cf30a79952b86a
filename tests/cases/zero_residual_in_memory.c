/* Stored values whose adjoints are exactly zero: one is never read, and has a NaN for its
 * partial; the others are residuals that vanish, and still have second derivatives. */
// needs: ieee
// at: 2 3 0
// at: 1.5 2.5 0
#include <math.h>

static double root(double a, int depth) { return depth ? root(a, depth - 1) : sqrt(a); }

double f(const double *x) {
    int count = 3 + (x[2] > 1);
    double residuals[count], total = 0;
    for (int i = 0; i < count; i++)
        residuals[i] = i < 2 ? x[0] * x[i] - (4 + 2 * i) : root(x[2] - 1, count);
    for (int i = 0; i < count; i++)
        if (!isnan(residuals[i]))
            total += residuals[i] * residuals[i];
    return total;
}
