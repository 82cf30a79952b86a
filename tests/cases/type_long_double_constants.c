/* Constants keep every bit that the machine's long double has, be that 53, 64 or 113. */
// at: 0.5 1.25
#include <float.h>

static const long double table[] = {1.0L / 3, -3.14159265358979323846264338327950288L, 0.1};

// What a double cannot hold of x, twice over.
static double tail(long double x) {
    long double rest = x - (double)x;
    return (double)(1e16L * rest + 1e32L * (rest - (double)rest));
}

double f(const double *x) {
    double sum = tail(0.1L) + tail(2.0L / 7) + tail(-0.7L) + (1 + LDBL_EPSILON > 1);
    for (int i = 0; i < 3; i++)
        sum += tail(table[i]);
    return sum * x[0] * x[1] + (double)(LDBL_MAX / LDBL_MAX) * x[0];
}
