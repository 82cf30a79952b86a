// Finds the conductivities of four kinds of soil from the water table above them, by gradient
// descent. Each solve starts from the last solution, and an implicit rule gives its derivative.
// Generate the gradient, then build with `cc aquifer_main.c aquifer.c aquifer_grad.c -lm`.
// adc: grad aquifer.c -f misfit --wrt conductivity --scratch head --size head[n*n] -o aquifer_grad.c
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 18, CELLS = N * N, SOILS = 4, MOST_STEPS = 200 };

void settle(int n, const double *conductivity, double *head);
double misfit_grad(int n, const double *conductivity, double *d_conductivity,
                   const double *measured, double *head);

static int soil_of(int cell) { return 2 * (cell / N >= N / 2) + (cell % N >= N / 3); }

static void spread(const double *soils, double *conductivity) {
    for (int c = 0; c < CELLS; c++)
        conductivity[c] = soils[soil_of(c)];
}

static double soil_gradient(const double *soils, const double *measured, double *head,
                            double *gradient) {
    double conductivity[CELLS], d_conductivity[CELLS] = {0};
    spread(soils, conductivity);
    double value = misfit_grad(N, conductivity, d_conductivity, measured, head);
    for (int s = 0; s < SOILS; s++)
        gradient[s] = 0;
    for (int c = 0; c < CELLS; c++)
        gradient[soil_of(c)] += d_conductivity[c];
    return value;
}

// Barzilai and Borwein's rule takes each step's length from the last change of the gradient.
static int descend(double *soils, const double *measured) {
    double head[CELLS] = {0}, gradient[SOILS], last[SOILS], rate = 1;
    int steps = 0;
    double value = soil_gradient(soils, measured, head, gradient);
    for (; value > 1e-12 && steps < MOST_STEPS; steps++) {
        double along = 0, change = 0;
        for (int s = 0; s < SOILS; s++)
            soils[s] -= rate * (last[s] = gradient[s]);
        value = soil_gradient(soils, measured, head, gradient);
        for (int s = 0; s < SOILS; s++) {
            along += rate * last[s] * (last[s] - gradient[s]);
            change += (last[s] - gradient[s]) * (last[s] - gradient[s]);
        }
        rate = fabs(along) / change;
    }
    return steps;
}

int main(void) {
    const double truth[SOILS] = {0.8, 1.5, 1.2, 0.6};
    double soils[SOILS] = {1, 1, 1, 1}, conductivity[CELLS], measured[CELLS] = {0}, error = 0;
    spread(truth, conductivity);
    settle(N, conductivity, measured);
    printf("%d steps\n", descend(soils, measured));
    for (int s = 0; s < SOILS; s++) {
        printf("soil %d: %.4f, truly %.4f\n", s, soils[s], truth[s]);
        error += fabs(soils[s] - truth[s]);
    }
    return error < 1e-3 ? EXIT_SUCCESS : EXIT_FAILURE;
}
