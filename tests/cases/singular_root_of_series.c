/* Each difference starts with a cube, so its cube root has a slope at zero. */
// or: nan
// at: 0 0
// expect: 1 1
#include <math.h>

double f(const double *x) { return cbrt(6 * (x[0] - sin(x[0]))) + cbrt((tan(x[1]) - x[1]) * 3); }
