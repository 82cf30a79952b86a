/* Whole numbers reach floats' bits where no slope is lost: by a hash, a table and an exponent. */
// at: 0.7 1.3
// at: 2.9 0.35
#include <math.h>
#include <stdint.h>
#include <string.h>

static double from_bits(uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static double noise(double x) {
    uint64_t hash = (uint64_t)floor(x) * 374761393;
    hash ^= hash << 29;
    return from_bits(hash >> 12 | 0x3FF0000000000000) * (x - floor(x));
}

static double from_table(double x) {
    static const uint64_t powers[] = {0x3FF0000000000000, 0x3FEFFB1AFA5ABCBF};
    double k = round(x * 256);
    return from_bits(powers[(uint64_t)k & 1] + ((uint64_t)k << 44)) * (1 + x - k / 256);
}

double f(const double *x) {
    double power = from_bits((uint64_t)((floor(x[1]) + 1023) * 0x1p52));
    return noise(x[0]) * from_table(x[1]) * power;
}
