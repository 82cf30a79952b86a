/* The bits of a float pass through a builtin and come back. */
// refuse: 10
// message: __builtin_bswap64
#include <stdint.h>
#include <string.h>

static double swap_bytes(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = __builtin_bswap64(bits);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

double f(const double *x) { return swap_bytes(x[0]) * x[1]; }
