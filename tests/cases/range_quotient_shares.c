/* A quotient of two huge numbers. Each operand's share of the tangent is in range once it is
 * divided, and their sum before that is not. */
// at: 709.5 354
#include <math.h>

double f(const double *x) { return log(exp(x[0]) / exp(2 * x[1])); }
