/* A cursor follows its block by the distance that the block has moved. */
// refuse: 12
// message: distance between two blocks
#include <stdlib.h>

double f(const double *x) {
    double *block = malloc(2 * sizeof *block), *cursor = block + 1;
    block[0] = x[0];
    block[1] = x[1];
    // NOLINTBEGIN(clang-analyzer-unix.Malloc)
    double *larger = realloc(block, 4096 * sizeof *block);
    cursor += larger - block;
    *cursor *= larger[0];
    double result = larger[1];
    free(larger);
    return result;
    // NOLINTEND(clang-analyzer-unix.Malloc)
}
