/* Missing observations are NaN, and are skipped after the residuals are stored. They must not
 * reach the derivatives. */
// needs: ieee
// at: 0.3 0.7
#include <math.h>

static const double t[12] = {1, 2, NAN, 4, 5, 6, 7, 8, 9, 1, 2, 3};

double f(const double *x) {
    double r[12], s = 0;
    for (int i = 0; i < 12; i++)
        r[i] = x[0] * t[i] + x[1];
    for (int i = 0; i < 12; i++)
        if (!isnan(r[i]))
            s += r[i] * r[i];
    return s;
}
