/* The reciprocal of the divisor overflows, though each quotient by it is in range. */
// at: 3 1
// expect: 1 0
double f(const double *x) { return 1e-20 * (x[0] * 1e-290 / ((int)x[1] * 1e-310)); }
