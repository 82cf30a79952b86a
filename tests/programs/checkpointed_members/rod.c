#include "rod.h"

#include <adc/annotate.h>
#include <math.h>
#include <stdlib.h>

static void step(Rod *rod) {
    Grid *g = rod->grid;
    for (int i = 0; i < g->n; i++) {
        double left = i ? g->u[i - 1] : sin(rod->time);
        g->u_new[i] = g->u[i] + rod->kappa[i] * (left * left - g->u[i]);
    }
    double *old = g->u;
    g->u = g->u_new;
    g->u_new = old;
    rod->time += 0.1 * g->u[0];
    if (rod->probe)
        rod->probe[0] = rod->probe[0] * g->u[1] + 1;
}

__attribute__((noinline)) static double run(Rod *rod, int steps) {
    ADC_CHECKPOINT(3)
    for (int t = 0; t < steps; t++)
        step(rod);
    return rod->grid->u[rod->grid->n - 1] * rod->time + (rod->probe ? rod->probe[0] : 0);
}

double callers(Rod *rod, int steps) { return run(rod, steps); }

__attribute__((noinline)) static Grid *grid_new(int n) {
    Grid *g = malloc(sizeof *g);
    if (!g)
        return NULL;
    g->n = n;
    if (!(g->u = calloc((size_t)n, sizeof *g->u))) {
        free(g);
        return NULL;
    }
    if (!(g->u_new = malloc((size_t)n * sizeof *g->u_new))) {
        free(g->u);
        free(g);
        return NULL;
    }
    return g;
}

__attribute__((noinline)) static void grid_free(Grid *g) {
    free(g->u);
    free(g->u_new);
    free(g);
}

double owned(int n, const double *start, const double *kappa, int steps) {
    Rod rod = {grid_new(n), kappa, 0.5, NULL};
    if (!rod.grid)
        return 0;
    for (int i = 0; i < n; i++)
        rod.grid->u[i] = start[i];
    double result = run(&rod, steps);
    grid_free(rod.grid);
    return result;
}

// Each round has a struct and blocks of its own.
double repeated(int n, const double *start, const double *kappa, int steps) {
    double mean = 0;
    for (int round = 0; round < n; round++)
        mean += (owned(n, start, kappa, steps) - mean) / (round + 1);
    return mean;
}

double by_value(Grid grid, double rate) {
    ADC_CHECKPOINT(2)
    for (int t = 0; t < 5; t++) {
        for (int i = 0; i < grid.n; i++)
            grid.u_new[i] = rate * grid.u[i];
        double *old = grid.u;
        grid.u = grid.u_new;
        grid.u_new = old;
    }
    return grid.u[0];
}
