/* The bits of a double are read as a number, to estimate a logarithm. */
// refuse: 11
// message: bits as a number
#include <stdint.h>

double f(const double *x) {
    union {
        double real;
        int64_t bits;
    } pun = {x[0]};
    return (double)pun.bits * 0x1p-52 - 1023 + x[1];
}
