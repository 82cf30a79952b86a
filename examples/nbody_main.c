// Finds the forces between bodies as the gradient of their energy, on all threads.
// Generate that, then build with `cc -fopenmp nbody_main.c nbody.c nbody_grad.c -lm`.
// adc: grad nbody.c --wrt position -o nbody_grad.c -- -fopenmp
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double energy_grad(int n, const double *position, double *d_position, const double *mass);

enum { BODIES = 300 };

// Newton's law, along one axis.
static double force_on(size_t body, size_t axis, const double *position, const double *mass) {
    double force = 0;
    for (size_t other = 0; other < BODIES; other++) {
        const double *here = &position[3 * body], *there = &position[3 * other];
        double distance = hypot(hypot(there[0] - here[0], there[1] - here[1]), there[2] - here[2]);
        if (other != body)
            force += mass[body] * mass[other] * (there[axis] - here[axis]) / pow(distance, 3);
    }
    return force;
}

int main(void) {
    static double position[3 * BODIES], d_position[3 * BODIES], mass[BODIES];
    for (int i = 0; i < 3 * BODIES; i++)
        position[i] = 10 * sin((double)i * i);
    for (int i = 0; i < BODIES; i++)
        mass[i] = 1 + i % 3;

    double energy = energy_grad(BODIES, position, d_position, mass), worst = 0;
    for (int i = 0; i < 3 * BODIES; i++)
        worst = fmax(worst, fabs(d_position[i] + force_on(i / 3, i % 3, position, mass)));
    printf("energy %.6f; the forces are within %.1e of Newton's\n", energy, worst);
    return worst < 1e-9 ? EXIT_SUCCESS : EXIT_FAILURE;
}
