// Samples the posterior of a line by Hamiltonian Monte Carlo, and compares it with the exact one.
// Generate the gradient, then build with
// `cc -I../include regression_main.c regression_trace.c -lm`.
// adc: trace regression.c --flat -o regression_trace.c --header regression_trace.h
#include <adc/trace.h>
#include <assert.h>

void regression_trace(AdcRandom *random, int n, const double *x, const double *y, double noise,
                      double *log_likelihood, AdcTrace *trace);
double regression_log_density_grad(AdcRandom *random, int n, const double *x, const double *y,
                                   double noise, const double *latents, double *d_latents);

enum { POINTS = 8, LATENTS = 2, WARM_UP = 500, DRAWS = 20000, LEAPS = 8 };

static const double x[POINTS] = {-1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5};
static const double y[POINTS] = {-1.3, 0.4, 0.6, 1.9, 2.2, 3.9, 3.8, 5.6};
static const double noise = 0.5;

// Moves the momentum along the gradient for some time, and returns the total energy after that.
static double kick(const double *position, double *momentum, double time) {
    double gradient[LATENTS] = {0};
    double energy = -regression_log_density_grad(NULL, POINTS, x, y, noise, position, gradient);
    for (int k = 0; k < LATENTS; k++) {
        momentum[k] += time * gradient[k];
        energy += momentum[k] * momentum[k] / 2;
    }
    return energy;
}

static void move(AdcRandom *random, double *position) {
    double step = adc_uniform(random, 0.02, 0.08), proposal[LATENTS], momentum[LATENTS];
    for (int k = 0; k < LATENTS; k++) {
        proposal[k] = position[k];
        momentum[k] = adc_normal(random, 0, 1);
    }
    double before = kick(proposal, momentum, 0), after = kick(proposal, momentum, step / 2);
    for (int leap = 1; leap <= LEAPS; leap++) {
        for (int k = 0; k < LATENTS; k++)
            proposal[k] += step * momentum[k];
        after = kick(proposal, momentum, leap < LEAPS ? step : step / 2);
    }
    if (log(adc_random_unit(random)) < before - after)
        memcpy(position, proposal, sizeof proposal);
}

// The posterior is normal, with the precision matrix [a b; b c]. The priors' variance is 4.
static void solve_exactly(double *mean, double *variance) {
    double a = 0.25, b = 0, c = 0.25, u = 0, v = 0, weight = 1 / (noise * noise);
    for (int i = 0; i < POINTS; i++) {
        a += weight, b += weight * x[i], c += weight * x[i] * x[i];
        u += weight * y[i], v += weight * x[i] * y[i];
    }
    double determinant = a * c - b * b;
    mean[0] = (c * u - b * v) / determinant, variance[0] = c / determinant;
    mean[1] = (a * v - b * u) / determinant, variance[1] = a / determinant;
}

int main(void) {
    AdcRandom random = adc_random_seed(1);
    AdcTrace *trace = adc_trace_new();
    regression_trace(&random, POINTS, x, y, noise, NULL, trace);
    AdcLatents latents = adc_trace_latents(trace); // Their names, and a draw from the prior.
    assert(latents.count == LATENTS && latents.values);
    double sum[LATENTS] = {0}, squares[LATENTS] = {0}, exact_mean[LATENTS], exact_variance[LATENTS];
    for (int draw = -WARM_UP; draw < DRAWS; draw++) {
        move(&random, latents.values);
        for (int k = 0; k < LATENTS && draw >= 0; k++) {
            sum[k] += latents.values[k];
            squares[k] += latents.values[k] * latents.values[k];
        }
    }
    solve_exactly(exact_mean, exact_variance);
    bool agrees = true;
    for (int k = 0; k < LATENTS; k++) {
        double mean = sum[k] / DRAWS, variance = squares[k] / DRAWS - mean * mean;
        printf("%-9s mean %.4f (exact %.4f), variance %.5f (exact %.5f)\n", latents.names[k], mean,
               exact_mean[k], variance, exact_variance[k]);
        // Four standard errors, if every second draw is as good as an independent one.
        agrees &= fabs(mean - exact_mean[k]) < 4 * sqrt(exact_variance[k] / (DRAWS / 2.0));
        agrees &= fabs(variance / exact_variance[k] - 1) < 4 * sqrt(2 / (DRAWS / 2.0));
    }
    adc_latents_free(latents);
    adc_trace_free(trace);
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
