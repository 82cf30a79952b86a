// Walks down Rosenbrock's valley along the gradient that adc writes. Generate that, then build with
// `cc rosenbrock_main.c rosenbrock.c rosenbrock_grad.c -lm`.
// adc: grad rosenbrock.c -o rosenbrock_grad.c
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

double rosenbrock_grad(int n, const double *x, double *d_x);

int main(void) {
    enum { DIMENSIONS = 2, STEPS = 50000 };
    const double rate = 1e-3;
    double x[DIMENSIONS] = {-1.2, 1};
    double value = 0;
    for (int step = 0; step < STEPS; step++) {
        double d_x[DIMENSIONS] = {0}; // The gradient is added to it.
        value = rosenbrock_grad(DIMENSIONS, x, d_x);
        for (int i = 0; i < DIMENSIONS; i++)
            x[i] -= rate * d_x[i];
    }
    printf("rosenbrock(%.6f, %.6f) = %.1e\n", x[0], x[1], value);
    return hypot(x[0] - 1, x[1] - 1) < 1e-6 ? EXIT_SUCCESS : EXIT_FAILURE;
}
