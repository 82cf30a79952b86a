/* The slopes of a length that is subnormal, or that overflows. */
// at: 5e-324 5e-324
// expect: 0.70710678118654752 0.70710678118654752
// at: 1.2e308 -1.6e308
// expect: 0.6 -0.8
// at: 3 4
#include <math.h>

double f(const double *x) { return hypot(x[0], x[1]); }
