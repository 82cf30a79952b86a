// Fits a Gaussian process to a noisy wave, by gradient descent on its likelihood. Generate the
// gradient, then build with
// `cc gaussian_process_main.c gaussian_process.c gaussian_process_grad.c -llapacke -lopenblas -lm`.
// adc: grad gaussian_process.c --wrt theta -o gaussian_process_grad.c
// link: -llapacke -lopenblas
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

double misfit(int n, const double *t, const double *y, const double theta[3]);
double misfit_grad(int n, const double *t, const double *y, const double *theta, double *d_theta);

enum { POINTS = 60, PARAMETERS = 3, STEPS = 150 };

static double t[POINTS], y[POINTS];

// The slope by one parameter, from the function alone.
static double difference(double *theta, int k) {
    const double step = 1e-5, kept = theta[k];
    theta[k] = kept + step;
    double above = misfit(POINTS, t, y, theta);
    theta[k] = kept - step;
    double below = misfit(POINTS, t, y, theta);
    theta[k] = kept;
    return (above - below) / (2 * step);
}

int main(void) {
    const double noise = 0.1, rate = 0.025;
    for (int i = 0; i < POINTS; i++) {
        t[i] = 0.2 * i;
        y[i] = sin(t[i]) + noise * sqrt(2) * sin(i * i); // The last factor is as good as random.
    }
    double theta[PARAMETERS] = {0};
    for (int step = 0; step < STEPS; step++) {
        double gradient[PARAMETERS] = {0};
        misfit_grad(POINTS, t, y, theta, gradient);
        for (int k = 0; k < PARAMETERS; k++)
            theta[k] -= rate * gradient[k];
    }
    printf("signal %.3f, length scale %.3f, noise %.3f (it was %.3f)\n", exp(theta[0] / 2),
           exp(theta[1]), exp(theta[2] / 2), noise);
    double gradient[PARAMETERS] = {0};
    misfit_grad(POINTS, t, y, theta, gradient);
    bool is_fitted = fabs(exp(theta[2] / 2) / noise - 1) < 0.2;
    for (int k = 0; k < PARAMETERS; k++)
        is_fitted &= fabs(gradient[k] - difference(theta, k)) < 1e-6;
    return is_fitted ? EXIT_SUCCESS : EXIT_FAILURE;
}
