/* Two ways in which exp scales by a power of two, after a fused sum has rounded its argument. */
// needs: ieee
// at: 0.7 1.3 -0.4
// at: -2.9 0.35 4.8
#include <math.h>
#include <stdint.h>

typedef union {
    double real;
    uint64_t bits;
} Word;

static double series(double r) { return 1 + r * (1 + r * (0.5 + r / 6)); }

static double by_sum(double x) {
    double k = rint(x * M_LOG2E);
    Word p = {series(x - k * M_LN2)};
    p.bits += (uint64_t)(int64_t)k << 52;
    return p.real;
}

static double by_product(double x) {
    const double biased = 0x1.8p52 + 1023;
    Word z = {fma(x, M_LOG2E, biased)}, power = {.bits = z.bits << 52};
    return power.real * series(x - (z.real - biased) * M_LN2);
}

double f(const double *x) {
    double k = fma(x[2], 3.3, 0x1.8p52) - 0x1.8p52;
    return by_sum(x[0]) * by_product(x[1]) * (3.3 * x[2] - k);
}
