/* An overflow that nothing absorbs keeps its infinite slope. */
// at: 800
// expect: inf
#include <math.h>

double f(const double *x) { return 2 * exp(x[0]); }
