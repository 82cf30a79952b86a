/* Missing observations are left out by a list of indices, and by a mask on a global array. */
// flags: --embed
// needs: ieee
// at: 0.3 0.7 6
#include <math.h>

static const double times[] = {1, NAN, 3, 4, NAN, 2};
static const int observed[] = {0, 2, 3, 5};
static double waves[6], powers[6];

double f(const double *x) {
    int n = (int)(x[2] + 0.5);
    double model[6], sum = 0;
    for (int i = 0; i < n; i++) {
        model[i] = x[1] * exp(x[0] * times[i]);
        waves[i] = sin(x[0] * times[i]) + x[1];
    }
    for (int i = 0; i < n - 2; i++)
        sum += model[observed[i]] * model[observed[i]];
    for (int i = 0; i < n; i++)
        powers[i] = waves[i] * waves[i];
    for (int i = 0; i < n; i++)
        if (times[i] == times[i])
            sum += powers[i];
    return sum;
}
