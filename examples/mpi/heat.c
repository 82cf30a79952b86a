// The heat equation on a rod with cold ends, by explicit steps and a halo exchange.
#include "heat.h"

#include <stdlib.h>
#include <string.h>

enum { LEFTWARD, RIGHTWARD };

// Cells 0 and n + 1 are copies of the neighbours' outermost ones.
static void exchange_halos(double *u, int n, MPI_Comm comm) {
    int rank = 0, size = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int right = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    MPI_Request requests[4];
    MPI_Irecv(&u[0], 1, MPI_DOUBLE, left, RIGHTWARD, comm, &requests[0]);
    MPI_Irecv(&u[n + 1], 1, MPI_DOUBLE, right, LEFTWARD, comm, &requests[1]);
    MPI_Isend(&u[1], 1, MPI_DOUBLE, left, LEFTWARD, comm, &requests[2]);
    MPI_Isend(&u[n], 1, MPI_DOUBLE, right, RIGHTWARD, comm, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

void diffuse(const double *conductivity, double *temperature, int n, int steps, MPI_Comm comm) {
    double *u = calloc((size_t)n + 2, sizeof *u);
    for (int step = 0; step < steps; step++) {
        memcpy(u + 1, temperature, (size_t)n * sizeof *u);
        exchange_halos(u, n, comm);
        for (int i = 0; i < n; i++)
            temperature[i] += conductivity[i] * (u[i] - 2 * u[i + 1] + u[i + 2]);
    }
    free(u);
}

double misfit(const double *conductivity, const double *initial, const double *observed, int n,
              int steps, MPI_Comm comm) {
    double *temperature = malloc((size_t)n * sizeof *temperature), own = 0, total = 0;
    memcpy(temperature, initial, (size_t)n * sizeof *temperature);
    diffuse(conductivity, temperature, n, steps, comm);
    for (int i = 0; i < n; i++)
        own += (temperature[i] - observed[i]) * (temperature[i] - observed[i]);
    free(temperature);
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, comm);
    return total;
}
