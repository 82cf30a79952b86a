// numbers.h: arithmetic that the C library lacks.
#ifndef ADC_SUPPORT_NUMBERS_H
#define ADC_SUPPORT_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

// The greatest, of two numbers that are not negative. That of 0 and x is x.
static inline int64_t common_divisor(int64_t x, int64_t y) {
    return y ? common_divisor(y, x % y) : x;
}

// These two round down, where C's division rounds toward zero. `y` is positive.
static inline int64_t floor_quotient(int64_t x, int64_t y) { return x / y - (x % y < 0); }
static inline int64_t floor_remainder(int64_t x, int64_t y) { return x % y + (x % y < 0 ? y : 0); }

static inline bool is_power_of_two(int64_t x) { return x > 0 && (x & (x - 1)) == 0; }

#endif
