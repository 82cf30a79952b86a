// Nonlinear diffusion on a square, stepped on all threads; the result is the field's energy.
#include <math.h>
#include <stdlib.h>

double energy(int n, const double *start, const double *rate) {
    enum { STEPS = 10 };
    double *u = calloc((size_t)n * n, sizeof *u), *next = calloc((size_t)n * n, sizeof *next);
#pragma omp parallel for
    for (int i = 0; i < n * n; i++)
        u[i] = start[i];
    for (int step = 0; step < STEPS; step++) {
#pragma omp parallel for
        for (int i = 1; i < n - 1; i++) {
            for (int j = 1; j < n - 1; j++) {
                int at = i * n + j;
                double around = u[at - n] + u[at + n] + u[at - 1] + u[at + 1];
                next[at] = u[at] + 0.1 * rate[at] * tanh(around - 4 * u[at]);
            }
        }
        double *old = u;
        u = next;
        next = old;
    }
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < n * n; i++)
        total += u[i] * u[i];
    free(u);
    free(next);
    return total;
}
