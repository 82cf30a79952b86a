// numbers.h: arithmetic that the C library lacks.
#ifndef ADC_SUPPORT_NUMBERS_H
#define ADC_SUPPORT_NUMBERS_H

#include <stdint.h>

// The greatest, of two numbers that are not negative. That of 0 and x is x.
static inline int64_t common_divisor(int64_t x, int64_t y) {
    return y ? common_divisor(y, x % y) : x;
}

#endif
