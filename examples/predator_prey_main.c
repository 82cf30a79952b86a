// Recovers the four rates of an ODE from its solution by BFGS, with the gradient that adc writes
// through the integrator. Generate that, then build with
// `cc predator_prey_main.c predator_prey.c predator_prey_grad.c -lm`.
// adc: grad predator_prey.c -f misfit --wrt rates -o predator_prey_grad.c
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RATES = 4, YEARS = 12, MOST_STEPS = 100 };

void advance_year(const double *rates, double *count);
double misfit_grad(const double *rates, double *d_rates, int years, const double (*counted)[2]);

typedef struct {
    double counted[YEARS][2];
} Census;

typedef struct {
    double rates[RATES], gradient[RATES], misfit;
} Guess;

static double dot(const double *x, const double *y) {
    double sum = 0;
    for (int i = 0; i < RATES; i++)
        sum += x[i] * y[i];
    return sum;
}

static Guess guess_at(const double *rates, const double *direction, double length,
                      const Census *census) {
    Guess guess = {0}; // The gradient is added to it.
    for (int i = 0; i < RATES; i++)
        guess.rates[i] = rates[i] + length * direction[i];
    guess.misfit = misfit_grad(guess.rates, guess.gradient, YEARS, census->counted);
    return guess;
}

// Halves a step until it gains a fair part of what the gradient promises.
static Guess search_line(const Guess *from, const double *direction, const Census *census) {
    double length = fmin(1, 0.1 / sqrt(dot(direction, direction)));
    Guess next = guess_at(from->rates, direction, length, census);
    while (!(next.misfit <= from->misfit + 1e-4 * length * dot(from->gradient, direction)) &&
           length > 1e-12) {
        length /= 2;
        next = guess_at(from->rates, direction, length, census);
    }
    return next;
}

// The BFGS update of an estimate of the inverse Hessian.
static void learn(double inverse[RATES][RATES], const Guess *from, const Guess *to) {
    double s[RATES], y[RATES], inverse_y[RATES];
    for (int i = 0; i < RATES; i++) {
        s[i] = to->rates[i] - from->rates[i];
        y[i] = to->gradient[i] - from->gradient[i];
    }
    double curvature = dot(s, y);
    if (curvature <= 0)
        return;
    for (int i = 0; i < RATES; i++)
        inverse_y[i] = dot(inverse[i], y);
    double gain = 1 + dot(y, inverse_y) / curvature;
    for (int i = 0; i < RATES; i++)
        for (int j = 0; j < RATES; j++)
            inverse[i][j] +=
                (gain * s[i] * s[j] - inverse_y[i] * s[j] - s[i] * inverse_y[j]) / curvature;
}

int main(void) {
    const double truth[RATES] = {0.55, 0.28, 0.8, 0.24}, start[RATES] = {0.7, 0.4, 0.6, 0.3};
    Census census = {{{3, 0.5}}};
    for (int year = 1; year < YEARS; year++) {
        memcpy(census.counted[year], census.counted[year - 1], sizeof census.counted[year]);
        advance_year(truth, census.counted[year]);
    }

    double inverse[RATES][RATES] = {{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}, direction[RATES] = {0};
    Guess guess = guess_at(start, direction, 0, &census);
    int steps = 0;
    for (; steps < MOST_STEPS && guess.misfit > 1e-18; steps++) {
        for (int i = 0; i < RATES; i++)
            direction[i] = -dot(inverse[i], guess.gradient);
        Guess next = search_line(&guess, direction, &census);
        learn(inverse, &guess, &next);
        guess = next;
    }

    printf("rates %.6f %.6f %.6f %.6f, misfit %.1e, after %d steps\n", guess.rates[0],
           guess.rates[1], guess.rates[2], guess.rates[3], guess.misfit, steps);
    bool is_right = true;
    for (int i = 0; i < RATES; i++)
        is_right &= fabs(guess.rates[i] - truth[i]) < 1e-7;
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
