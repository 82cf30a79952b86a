/* Adding a large constant and taking it away again rounds, as in a library's range reduction. */
// needs: ieee
// at: 0.7 1.3 -0.4
// at: 1.9 0.35 0.8
#include <float.h>
#include <math.h>

static double nearest(double x) {
    static const double to_integer = 1 / DBL_EPSILON;
    return x < 0 ? x - to_integer + to_integer : x + to_integer - to_integer;
}

static double reduced_exp(double x) {
    volatile double shifted = x * M_LOG2E + 0x1.8p52;
    double k = shifted - 0x1.8p52, rest = x - k * M_LN2;
    return ldexp(1 + rest * (1 + rest / 2), (int)k);
}

double f(const double *x) {
    double fraction = 3.3 * x[2] - nearest(3.3 * x[2]);
    double sixteenths = (x[1] + 0x1.8p48) - 0x1.8p48, offset = (x[0] + 1024) - 1024;
    return reduced_exp(x[0]) * fraction + (x[1] - sixteenths) * offset;
}
