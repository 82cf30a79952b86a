// time_implicit.c: times examples/aquifer.c and its gradient, with 10,000 unknowns and a cold
// start. Prints the best seconds of each, and the bytes by which the gradient raises the peak of
// memory.
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

double misfit(int n, const double *conductivity, const double *measured, double *head);
double misfit_grad(int n, const double *conductivity, double *d_conductivity,
                   const double *measured, double *head);

enum { N = 100, CELLS = N * N };

static double conductivity[CELLS], d_conductivity[CELLS], measured[CELLS], head[CELLS];

static double seconds_of(bool is_gradient) {
    memset(head, 0, sizeof head);
    memset(d_conductivity, 0, sizeof d_conductivity);
    double start = cpu_seconds();
    if (is_gradient)
        misfit_grad(N, conductivity, d_conductivity, measured, head);
    else
        misfit(N, conductivity, measured, head);
    return cpu_seconds() - start;
}

int main(void) {
    for (int c = 0; c < CELLS; c++)
        conductivity[c] = 1 + 0.5 * sin(0.013 * c);
    double function = seconds_of(false), gradient = INFINITY, before = (double)peak_bytes();
    double start = cpu_seconds();
    for (int runs = 0; wants_another_run(runs, start); runs++) {
        function = fmin(function, seconds_of(false));
        gradient = fmin(gradient, seconds_of(true));
    }
    // With nothing measured, the misfit falls as the square of a factor on all the conductivities.
    double slope = 0;
    for (int c = 0; c < CELLS; c++)
        slope += conductivity[c] * d_conductivity[c];
    if (!(fabs(slope / misfit(N, conductivity, measured, head) + 2) < 1e-7))
        return EXIT_FAILURE;
    printf("%e %e %e\n", function, gradient, (double)peak_bytes() - before);
    return 0;
}
