/* A time loop that swaps its buffers, calls a stencil and sums a cost is reversed from snapshots.
 */
// at: 0.5 1.25 -0.75 0.3
// flags: --checkpoint checkpoint_swapped_buffers.c:23=3
// unlike: split-vjp
#include <math.h>
#include <stdlib.h>

enum { CELLS = 70 };

static void diffuse(int n, double rate, const double *u, double *next) {
    for (int i = 1; i + 1 < n; i++)
        next[i] = u[i] + rate * (u[i - 1] - 2 * u[i] + u[i + 1]) + 0.01 * sin(u[i]);
}

double f(const double *x) {
    double *u = malloc(CELLS * sizeof *u), *next = malloc(CELLS * sizeof *next);
    double cost = 0, gain = x[3];
    for (int i = 0; i < CELLS; i++)
        u[i] = next[i] = x[i % 3] * cos(i);

    // The option names the next line.
    for (int t = 40; t > 3; t--) {
        diffuse(CELLS, 0.2 * x[0], u, next);
        double *spent = u;
        u = next;
        next = spent;
        gain = tanh(gain + 0.1 * u[t]);
        cost += gain * u[5] * t;
    }
    u[7] *= u[8];
    cost += u[7] * gain;
    free(u);
    free(next);
    return cost;
}
