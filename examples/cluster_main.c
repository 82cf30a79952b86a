// Relaxes seven atoms into their best shape by Newton's method, with the Hessian that adc writes.
// Generate that, then build with `cc cluster_main.c cluster.c cluster_hessian.c -lm`.
// adc: hessian cluster.c -o cluster_hessian.c
#include "linear_solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ATOMS = 7, SIZE = 3 * ATOMS, MOST_STEPS = 20 };

typedef struct {
    double position[ATOMS][3];
} Cluster;

double energy(int atoms, const double (*position)[3]);
double energy_hessian(int atoms, const double (*position)[3], double *gradient, double *hessian);

static double energy_of(const Cluster *cluster) { return energy(ATOMS, cluster->position); }

// Solves (H + shift I) step = -g.
static bool try_step(const Cluster *from, const double *gradient, const double *hessian,
                     double shift, Cluster *to) {
    double matrix[SIZE][SIZE], step[SIZE];
    memcpy(matrix, hessian, sizeof matrix);
    for (int i = 0; i < SIZE; i++) {
        matrix[i][i] += shift;
        step[i] = -gradient[i];
    }
    if (!cholesky_solve(SIZE, matrix, step))
        return false;
    for (int i = 0; i < SIZE; i++)
        to->position[i / 3][i % 3] = from->position[i / 3][i % 3] + step[i];
    return energy_of(to) <= energy_of(from) + 1e-12;
}

// The Hessian is singular, as the cluster may move and turn for free. A shift that vanishes with
// the force mends that, and keeps the convergence quadratic. Returns the force before the step.
static double newton_step(const Cluster *from, Cluster *to) {
    double gradient[SIZE], hessian[SIZE * SIZE], force = 0;
    double value = energy_hessian(ATOMS, from->position, gradient, hessian);
    for (int i = 0; i < SIZE; i++)
        force = hypot(force, gradient[i]);
    printf("energy %.9f, force %.1e\n", value, force);
    double shift = force + 1e-12;
    while (!try_step(from, gradient, hessian, shift, to) && isfinite(shift))
        shift *= 4;
    return force;
}

int main(void) {
    const double best_energy = -16.505384; // Of the pentagonal bipyramid.
    Cluster cluster = {{{0.1, 0, 0.7}, {0, -0.1, -0.6}}};
    for (int i = 2; i < ATOMS; i++) {
        cluster.position[i][0] = cos(1.2 * i);
        cluster.position[i][1] = sin(1.2 * i);
        cluster.position[i][2] = 0.1 * (i % 3 - 1);
    }
    double force = INFINITY;
    for (int step = 0; step < MOST_STEPS && force > 1e-10; step++) {
        const Cluster last = cluster;
        force = newton_step(&last, &cluster);
    }
    bool is_right = force <= 1e-10 && fabs(energy_of(&cluster) - best_energy) < 1e-6;
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
