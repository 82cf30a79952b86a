/* A pointer to the input is kept in an array of integers. */
// refuse: 8
// message: is made from an integer
#include <stdint.h>

double f(const double *x) {
    uintptr_t handles[2] = {(uintptr_t)x, (uintptr_t)(x + 1)};
    return *(const double *)handles[x[0] > 0];
}
