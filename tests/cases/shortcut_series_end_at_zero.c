/* Series and fractions that stop at a term of exactly zero, though the terms after it have slopes.
 */
// at: 0 2 0.5
// at: 0 1 0.9
// at: 0.3 3 0
// at: 0.3 2.5 0.5
#include <math.h>

static double tested_first(double x) {
    double sum = 0, term = 1;
    for (int k = 1; fabs(term) > 1e-17; k++) {
        sum += term;
        term *= x / k;
    }
    return sum;
}

static double from_zero(double x) {
    double sum = 0, power = x;
    int k = 1;
    while (fabs(power) > 1e-17 * fabs(sum)) {
        sum += power / k++;
        power *= -x;
    }
    return sum;
}

// (1 + x) to the power a, which is a polynomial if a is whole.
static double binomial(double a, const double *x) {
    double sum = 1, term = 1, tolerance = 1e-16 / a;
    for (int k = 0; k < 1000; k++) {
        term = term * (a - k) * *x / (k + 1);
        sum += term;
        if (fabs(term / sum) < tolerance)
            return sum;
    }
    return NAN;
}

static double tested_last(double x) {
    double sum = 1, term = 1, k = 0;
    do {
        k += 1;
        term *= x * x / (4 * k * k) + x / k;
        sum += term;
    } while (fabs(term) >= 1e-17);
    return sum;
}

// The continued fraction of the incomplete gamma function, which ends if `a` is whole.
static double fraction(double a, double x) {
    double b = x + 1 - a, c = 1e300, d = 1 / b, product = d;
    for (int k = 1; k < 500; k++) {
        double numerator = -k * (k - a);
        b += 2;
        d = 1 / (numerator * d + b);
        c = b + numerator / c;
        product *= c * d;
        if (fabs(c * d - 1) < 1e-15)
            break;
    }
    return product;
}

double f(const double *x) {
    return tested_first(x[0]) + 3 * from_zero(x[0]) + binomial(x[1], x + 2) + tested_last(x[0]) +
           fraction(x[1], x[2] + 2.25);
}
