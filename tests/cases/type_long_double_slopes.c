/* The constants in a slope have every bit of the machine's long double, so these cancel. */
// at: 0 1 1 0.5
// expect: 0 0 0 1
#include <math.h>

#define SCALE 0x1p100L

double f(const double *x) {
    long double a = x[0], b = x[1], c = x[2];
    long double power = exp2l(a) - 0.6931471805599453094172321214581765680755L * a;
    long double binary = log2l(b) - 1.442695040888963407359924681001892137427L * b;
    long double decimal = log10l(c) - 0.4342944819032518276511289189166050822944L * c;
    return (double)(SCALE * (power + binary + decimal)) + x[3] * x[3];
}
