/* The caller's block is resized. */
// refuse: 7
// message: is resized, and is also the caller's
#include <stdlib.h>

double f(double *x) {
    double *longer = realloc(x, 8 * sizeof *x);
    return longer[0] * longer[1];
}
