/* Loops that seem to fill a work array run no iteration, so it carries values from step to step. */
// at: 0.7 0.4 20
#include <stdlib.h>

static double two_negative_extents(int steps, int side, const double *x) {
    double *work = calloc(side * side, sizeof *work), sum = 0;
    for (int i = 0; i < steps; i++) {
        for (int row = 0; row < side; row++)
            for (int column = 0; column < side; column++)
                work[row * side + column] = x[1];
        for (int k = 0; k < side * side; k++) {
            work[k] += x[0];
            sum += work[k] * work[k];
        }
    }
    free(work);
    return sum;
}

static double wrapped_start(int steps, unsigned first, unsigned end, const double *x) {
    double work[32] = {0}, sum = 0;
    for (int i = 0; i < steps; i++) {
        for (unsigned j = first - 1; j < end; j++)
            work[j + 1] = x[0];
        sum += work[2] * work[2];
        for (unsigned j = first; j < end; j++)
            work[j + 1] += x[1];
    }
    return sum;
}

double f(const double *x) {
    int steps = (int)(x[2] + 0.5);
    return two_negative_extents(steps, 19 - steps, x) +
           wrapped_start(steps, steps - 20, steps / 4, x);
}
