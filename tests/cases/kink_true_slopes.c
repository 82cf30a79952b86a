/* True kinks. One that is alone keeps its documented slope, and two on one surface take one side.
 */
// at: 0 2 2 0 0 0 1 -1
// expect: 0 1 0 0 0 3 1 -1
#include <math.h>

static double huber(double r) {
    double inner = fmin(fmax(r, -1), 1);
    return 0.5 * inner * inner + fmax(fabs(r) - 1, 0);
}

double f(const double *x) {
    double upwind = 3 * fmax(x[5], 0) + 7 * fmin(x[5], 0);
    return fabs(x[0]) + fmax(x[1], x[2]) + fmax(0, x[3]) + (x[4] > 0 ? x[4] : 0) + upwind +
           huber(x[6]) + huber(x[7]);
}
