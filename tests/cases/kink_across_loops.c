/* Kinks that cancel between two loops over one array, through labels of either sign, and at the
 * corners of a Huber loss. */
// at: 0 0
// at: 0.25 -0.75
#include <math.h>

enum { MOST = 12 };

double f(const double *x) {
    int count = MOST - (x[0] > 100); // Not a constant, so the loops are not unrolled.
    double z[MOST], loss = 0;
    for (int i = 0; i < count; i++) {
        z[i] = (i + 1) * x[0] - x[1];
        loss += fmax(0, -z[i]);
    }
    for (int i = 0; i < count; i++)
        loss += log1p(exp(-fabs(z[i])));
    for (int i = 0; i < count; i++) {
        double label = i % 3 ? 1 : -1;
        loss += fmax(label * z[i], 0) + log1p(exp(-fabs(z[i])));
    }
    for (int i = 0; i < count; i++)
        z[i] = fabs(z[i] * 0.5 + x[1]);
    for (int i = 0; i < count; i++)
        loss += z[i] * z[i];
    return loss;
}
