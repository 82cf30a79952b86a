// Fits a damped oscillation to noisy measurements by Levenberg-Marquardt, with the Jacobian that
// adc writes. Generate that, then build with `cc curve_fit_main.c curve_fit.c curve_fit_jacobian.c
// -lm`.
// adc: jacobian curve_fit.c --wrt parameters --out misses -o curve_fit_jacobian.c
#include "linear_solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PARAMETERS = 4, SAMPLES = 200, MOST_STEPS = 40 };

void residuals(const double *parameters, int n, const double *times, const double *measured,
               double *misses);
void residuals_jacobian(const double *parameters, int n, const double *times,
                        const double *measured, double *misses, double *jacobian);

typedef struct {
    double times[SAMPLES], measured[SAMPLES];
} Data;

// The true curve, and noise of up to 0.01.
static Data measure(const double *truth) {
    const double nothing[SAMPLES] = {0};
    Data data;
    for (int i = 0; i < SAMPLES; i++)
        data.times[i] = 0.05 * i;
    residuals(truth, SAMPLES, data.times, nothing, data.measured);
    for (int i = 0; i < SAMPLES; i++)
        data.measured[i] += 0.01 * sin(1e3 * i * i);
    return data;
}

static double squared_misses(const double *parameters, const Data *data) {
    double misses[SAMPLES], sum = 0;
    residuals(parameters, SAMPLES, data->times, data->measured, misses);
    for (int i = 0; i < SAMPLES; i++)
        sum += misses[i] * misses[i];
    return sum;
}

// Solves (J'J + damping diag(J'J)) step = -J'r.
static bool find_step(const double *parameters, const Data *data, double damping, double *step) {
    double misses[SAMPLES], jacobian[SAMPLES * PARAMETERS], normal[PARAMETERS][PARAMETERS] = {{0}};
    residuals_jacobian(parameters, SAMPLES, data->times, data->measured, misses, jacobian);
    for (int j = 0; j < PARAMETERS; j++) {
        step[j] = 0;
        for (int i = 0; i < SAMPLES; i++) {
            step[j] -= jacobian[i * PARAMETERS + j] * misses[i];
            for (int k = 0; k < PARAMETERS; k++)
                normal[j][k] += jacobian[i * PARAMETERS + j] * jacobian[i * PARAMETERS + k];
        }
        normal[j][j] *= 1 + damping;
    }
    return cholesky_solve(PARAMETERS, normal, step);
}

// Returns how many steps it took.
static int fit(double *parameters, const Data *data) {
    double damping = 1, step[PARAMETERS], trial[PARAMETERS];
    int count = 0;
    for (double length = 1; length > 1e-8 && count < MOST_STEPS; count++) {
        if (!find_step(parameters, data, damping, step))
            return MOST_STEPS;
        length = 0;
        for (int j = 0; j < PARAMETERS; j++) {
            trial[j] = parameters[j] + step[j];
            length = hypot(length, step[j]);
        }
        bool is_better = squared_misses(trial, data) < squared_misses(parameters, data);
        if (is_better)
            memcpy(parameters, trial, sizeof trial);
        damping *= is_better ? 0.2 : 4;
    }
    return count;
}

int main(void) {
    const double truth[PARAMETERS] = {2, 0.3, 2.5, 0.4};
    const Data data = measure(truth);
    double found[PARAMETERS] = {1, 1, 2, 0};
    int steps = fit(found, &data);
    printf("%.4f exp(-%.4f t) cos(%.4f t + %.4f), after %d steps\n", found[0], found[1], found[2],
           found[3], steps);
    bool is_right =
        steps < MOST_STEPS && squared_misses(found, &data) <= squared_misses(truth, &data);
    for (int j = 0; j < PARAMETERS; j++)
        is_right &= fabs(found[j] - truth[j]) < 0.01;
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
