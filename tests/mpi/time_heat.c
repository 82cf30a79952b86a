// Prints the best times, in seconds, of examples/mpi/heat.c and of its gradient, for a rod whose
// length does not depend on the number of ranks.
#include "heat.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 400000, STEPS = 6, RUNS = 50 };

double misfit_grad(const double *, double *, const double *, const double *, int, int, MPI_Comm);

static double time_together(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

int main(int argc, char **argv) {
    int rank = 0, size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int n = CELLS / size;
    double *conductivity = calloc(4 * (size_t)n, sizeof *conductivity);
    double *initial = conductivity + n, *observed = initial + n, *gradient = observed + n;
    for (int i = 0; i < n; i++) {
        conductivity[i] = 0.1;
        initial[i] = sin(rank * n + i);
    }
    double function_seconds = INFINITY, gradient_seconds = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = time_together();
        misfit(conductivity, initial, observed, n, STEPS, MPI_COMM_WORLD);
        double middle = time_together();
        misfit_grad(conductivity, gradient, initial, observed, n, STEPS, MPI_COMM_WORLD);
        gradient_seconds = fmin(gradient_seconds, time_together() - middle);
        function_seconds = fmin(function_seconds, middle - start);
    }
    if (rank == 0)
        printf("%g %g\n", function_seconds, gradient_seconds);
    free(conductivity);
    return MPI_Finalize();
}
