/* Functions that return early at special arguments, with series, tables and calls beyond. */
// at: 0 1 2 0 1 3
// at: 1 2 0.5 0.5 0 3
// at: 0.3 1.4 3 0.2 0.7 3
#include <math.h>

static double exponential(double x) {
    if (x == 0)
        return 1;
    if (x == 1)
        return 2.718281828459045;
    double term = 1, sum = 1;
    for (int k = 1; fabs(term) > 1e-18 || k < 4; k++)
        sum += term *= x / k;
    return sum;
}

__attribute__((noinline)) static double horner(double x, const double *c, int n) {
    double sum = 0;
    while (n--)
        sum = sum * x + *c++;
    return sum;
}

/* At 1 its general side is zero only to rounding. */
static double cubic(double x) {
    static const double c[] = {0.1, 0.2, 0.4};
    if (x == 1)
        return 0;
    return x * horner(x, c, 3) - 0.7;
}

static double power(double x, double p) {
    if (p == 0.5)
        return sqrt(x);
    if (p == (int)p) {
        double product = 1;
        for (int i = 0; i < (int)p; i++)
            product *= x;
        return product;
    }
    return exp(p * log(x));
}

double f(const double *x) {
    double rate = fabs(x[3]) > 0 ? x[3] * x[5] : 0;
    double mixed = x[4] == 0 ? x[5] : x[4] == 1 ? 7 : x[5] + x[4] * (7 - x[5]);
    return exponential(x[0]) * x[5] + cubic(x[1]) + power(x[5], x[2]) + exp(rate) + mixed * mixed +
           (x[3] != 0) * x[3] * x[0];
}
