/* A time loop frees its state and ends the program in a callee, or complains and returns. Each
 * message must appear once. */
// flags: --checkpoint checkpoint_error_paths.c:22=2
// unlike: split-vjp
// at: 0.3 0.7
// at: 3 4
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void die(const char *message, double *state) {
    fprintf(stderr, "%s at %g\n", message, state[0]);
    free(state);
    exit(1);
}

double f(const double *x) {
    double *u = calloc(2, sizeof *u);
    assert(u);
    u[0] = x[0];
    for (int t = 0; t < 20; t++) {
        u[1] += u[0] * x[1];
        u[0] = sin(u[0] * x[1] + 1) + 0.1 * u[1];
        if (isnan(u[0]))
            die("diverged", u);
        if (u[1] > 30) {
            printf("stopped in step %d\n", t);
            break;
        }
    }
    double result = u[0] * u[1];
    free(u);
    return result;
}
