// Times the Brusselator's sparse Jacobian against coloured finite differences, as an integrator
// takes them: it has the function's value already, and calls it once for each colour.
//
// Prints the count of colours, and the seconds of the function, of adc and of the differences.
#include "../../kernels/timing.h"
#include "jacobian.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void brusselator(int n, const double *y, double *f);

enum { SIZE = 2 * SIDE * SIDE, MOST_COLOURS = 64 };

typedef struct brusselator_jacobian_pattern Pattern;

typedef struct {
    int count, start[MOST_COLOURS + 1], columns[SIZE];
} Colours;

static void colour_columns(const Pattern *p, Colours *colours) {
    static unsigned long long taken[SIZE];
    static int colour[SIZE];
    for (int j = 0; j < SIZE; j++) {
        unsigned long long ruled_out = 0;
        for (int k = p->start[j]; k < p->start[j + 1]; k++)
            ruled_out |= taken[p->row[k]];
        colour[j] = __builtin_ctzll(~ruled_out);
        for (int k = p->start[j]; k < p->start[j + 1]; k++)
            taken[p->row[k]] |= 1ULL << colour[j];
    }
    for (int listed = 0; listed < SIZE; colours->start[++colours->count] = listed)
        for (int j = 0; j < SIZE; j++)
            if (colour[j] == colours->count)
                colours->columns[listed++] = j;
}

static void take_differences(const Pattern *p, const Colours *colours, double *y, const double *f,
                             double *values) {
    static double before[SIZE], moved[SIZE];
    for (int colour = 0; colour < colours->count; colour++) {
        const int *first = colours->columns + colours->start[colour];
        const int *end = colours->columns + colours->start[colour + 1];
        for (const int *j = first; j < end; j++) {
            before[*j] = y[*j];
            y[*j] += 1e-8 * (1 + fabs(y[*j]));
        }
        brusselator(SIDE, y, moved);
        for (const int *j = first; j < end; j++) {
            double scale = 1 / (y[*j] - before[*j]);
            y[*j] = before[*j];
            for (int k = p->start[*j]; k < p->start[*j + 1]; k++)
                values[k] = scale * (moved[p->row[k]] - f[p->row[k]]);
        }
    }
}

int main(void) {
    static double y[SIZE], f[SIZE], exact[6 * SIZE], near[6 * SIZE];
    static Colours colours;
    Pattern *p = brusselator_jacobian_pattern(SIDE, y, f);
    colour_columns(p, &colours);
    for (int i = 0; i < SIZE; i++)
        y[i] = 2 + sin(i);
    double best[3] = {INFINITY, INFINITY, INFINITY}, start = cpu_seconds();
    for (int run = 0; wants_another_run(run, start); run++) {
        double times[4] = {cpu_seconds()};
        brusselator(SIDE, y, f);
        times[1] = cpu_seconds();
        brusselator_jacobian_sparse(SIDE, y, f, p, exact);
        times[2] = cpu_seconds();
        take_differences(p, &colours, y, f, near);
        times[3] = cpu_seconds();
        for (int i = 0; i < 3; i++)
            best[i] = fmin(best[i], times[i + 1] - times[i]);
    }
    for (int k = 0; k < p->nonzeros; k++)
        if (!(fabs(exact[k] - near[k]) < 1e-4 * (1 + fabs(exact[k]))))
            return fprintf(stderr, "entry %d is %g, not %g\n", k, exact[k], near[k]), EXIT_FAILURE;
    printf("%d %g %g %g\n", colours.count, best[0], best[1], best[2]);
    brusselator_jacobian_pattern_free(p);
    return EXIT_SUCCESS;
}
