/* A Hill curve whose data has a dose of 0. That term is constant, so it must add 0 to the
 * derivatives. */
// at: 2 0.7
#include <math.h>

static const double dose[] = {0, 1, 2, 5};

double f(const double *x) {
    double s = 0;
    for (int i = 0; i < 4; i++)
        s += 1 / (1 + pow(dose[i] / x[0], x[1]));
    return s;
}
