/* The amount that rounds has the sign of the number, which is spelled in several ways. */
// needs: ieee
// at: 0.3 1.2
// at: 0.8 -0.7
#include <math.h>

static double by_choice(double t) {
    return t + (t < 0 ? -0x1p52 : 0x1p52) - (t < 0 ? -0x1p52 : 0x1p52);
}

static double by_table(double t) {
    static const double amounts[2] = {0x1p52, -0x1p52};
    volatile double shifted = amounts[t < 0] + t;
    return shifted - amounts[t < 0];
}

double f(const double *x) {
    double t = x[1] * 3, m = copysign(0x1p52, t), k = (t + m) - m;
    return (t - k) * x[0] + (t - by_choice(t)) * x[1] + by_table(t) * x[0] * x[0];
}
