/* Periodic, clamped and upwind stencils, on grids from too small for an interior to wide enough for
 * lanes. Each grid is a block of its own, so a sanitizer sees an access beyond its edge. */
// at: 0.5 1.25 -0.75
#include <math.h>
#include <stdlib.h>

static void periodic(size_t rows, size_t n, const double *u, double *next) {
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < n; j++) {
            size_t above = i == 0 ? rows - 1 : i - 1;
            double sides = u[i * n + (j + n - 1) % n] * u[i * n + (j + 2) % n];
            next[i * n + j] = u[i * n + j] + 0.1 * (sides - u[above * n + j]);
        }
}

static void clamped(int n, const double *u, double *next) {
    for (int i = n - 1; i >= 0; i--)
        next[i] = i < 2 ? u[i] : u[i - 2] * u[i + 1 < n ? i + 1 : n - 1];
    for (int i = 0; i < n; i++) {
        int before = i - 1;
        if (before < 0)
            before += n;
        next[i] += 0.1 * u[before] * u[i];
    }
}

// The wind never blows from outside the grid.
static void upwind(int n, const double *u, double *next) {
    for (int i = 0; i < n; i++) {
        double wind = (2 * i - n + 1) * (1 + u[i] * u[i]) / n;
        next[i] = u[i];
        if (wind > 0.01)
            next[i] -= 0.1 * wind * u[i - 1];
        else if (wind < -0.01)
            next[i] -= 0.1 * wind * u[i + 1];
    }
}

static void fluxes(int n, const double *u, double *next) {
    for (int i = 0; i + 1 < n; i++) {
        double flux = 0.1 * sqrt(1 + u[i] * u[i]) / (2 + u[i + 1] * u[i + 1]);
        next[i] -= flux;
        next[i + 1] += flux * next[i];
    }
}

double f(const double *x) {
    double sum = 0;
    for (int n = 1; n < 24; n += 2) {
        int rows = 1 + n % 4, cells = rows * n;
        double *u = malloc(cells * sizeof *u), *next = malloc(cells * sizeof *next);
        for (int i = 0; i < cells; i++)
            u[i] = x[i % 3] * sin(i + 1);
        periodic(rows, n, u, next);
        clamped(cells, next, u);
        upwind(cells, u, next);
        fluxes(cells, u, next);
        for (int i = 0; i < cells; i++)
            sum += next[i] * cos(i);
        free(u);
        free(next);
    }
    return sum;
}
