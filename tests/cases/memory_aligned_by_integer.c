/* A pointer is rounded up as an integer, in a branch. */
// at: 0.7 1.3 -0.4
#include <stdint.h>
#include <stdlib.h>

double f(const double *x) {
    char *block = malloc(128);
    uintptr_t address = (uintptr_t)block + 8;
    if (address % 32)
        address += 32 - address % 32;
    double *squares = (double *)address;
    for (int i = 0; i < 3; i++)
        squares[i] = x[i] * x[i];
    double product = squares[0] * squares[1] * squares[2];
    free(block);
    return product;
}
