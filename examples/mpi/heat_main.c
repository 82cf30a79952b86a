// Finds the conductivity along a rod from its temperature, by gradient descent on 1, 2 or 4 ranks.
// adc: grad heat.c -f misfit --wrt conductivity -o heat_grad.c
// adc: grad heat_serial.c --wrt conductivity -o serial_grad.c
#include "heat.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { CELLS = 32, STEPS = 4, ROUNDS = 60 };

double misfit_grad(const double *conductivity, double *d_conductivity, const double *initial,
                   const double *observed, int n, int steps, MPI_Comm comm);
double serial_misfit_grad(const double *conductivity, double *d_conductivity, const double *initial,
                          const double *observed, int n, int steps);

typedef struct {
    double conductivity[CELLS], initial[CELLS], observed[CELLS];
} Rod;

// What is observed comes from a conductivity with a bump in it. The first guess has none.
static Rod make_rod(void) {
    Rod rod;
    for (int i = 0; i < CELLS; i++) {
        rod.conductivity[i] = 0.05 + 0.05 * exp(-(i - 16) * (i - 16) / 30.0);
        rod.initial[i] = rod.observed[i] = i % 2 ? 1 : -1;
    }
    diffuse(rod.conductivity, rod.observed, CELLS, STEPS, MPI_COMM_SELF);
    for (int i = 0; i < CELLS; i++)
        rod.conductivity[i] = 0.05;
    return rod;
}

// Each rank gets the gradient for its own piece.
static double piece_gradient(const Rod *rod, int first, int n, double *gradient) {
    memset(gradient, 0, (size_t)n * sizeof *gradient);
    return misfit_grad(rod->conductivity + first, gradient, rod->initial + first,
                       rod->observed + first, n, STEPS, MPI_COMM_WORLD);
}

static int matches_serial(const Rod *rod, int first, int n) {
    double piece[CELLS], whole[CELLS] = {0}, error = 0;
    piece_gradient(rod, first, n, piece);
    serial_misfit_grad(rod->conductivity, whole, rod->initial, rod->observed, CELLS, STEPS);
    for (int i = 0; i < n; i++)
        error += fabs(piece[i] - whole[first + i]);
    return error < 1e-13;
}

int main(int argc, char **argv) {
    int rank = 0, size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int n = CELLS / size, first = rank * n;
    Rod rod = make_rod();
    int is_right = matches_serial(&rod, first, n);

    double gradient[CELLS], start = piece_gradient(&rod, first, n, gradient), end = start;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < n; i++)
            rod.conductivity[first + i] -= 0.005 * gradient[i];
        end = piece_gradient(&rod, first, n, gradient);
    }
    if (rank == 0)
        printf("the misfit fell from %.3g to %.3g\n", start, end);
    MPI_Finalize();
    return is_right && end <= 1e-4 * start ? 0 : 1;
}
