// time_flat.c: for each model of models.c, times the flat gradient and that of the density written
// out, in turn, and prints the best seconds of each. Fails if their results differ.
#include "timing.h"

#include <adc/trace.h>

enum { COUNT = 2000, LATENTS = COUNT + 2, REPEATS = 20 };

typedef double Flat(AdcRandom *random, int n, const double *x, const double *y,
                    const double *latents, double *d_latents);
typedef double Direct(int n, const double *x, const double *y, const double *latents,
                      double *d_latents);

Flat line_log_density_grad, schools_log_density_grad, volatility_log_density_grad,
    logistic_log_density_grad;
Direct line_direct_grad, schools_direct_grad, volatility_direct_grad, logistic_direct_grad;

static bool compare(const char *name, Flat *flat, Direct *direct) {
    static double x[COUNT], y[COUNT], latents[LATENTS], d_latents[LATENTS], first[LATENTS];
    AdcRandom random = adc_random_seed(1);
    for (int i = 0; i < LATENTS; i++) {
        x[i % COUNT] = adc_normal(&random, 0, 1);
        y[i % COUNT] = adc_normal(&random, 0, 1);
        latents[i] = adc_normal(&random, 0, 0.3);
        d_latents[i] = first[i] = 0;
    }
    double value = flat(NULL, COUNT, x, y, latents, first);
    bool agrees = fabs(direct(COUNT, x, y, latents, d_latents) / value - 1) < 1e-10;
    for (int i = 0; i < LATENTS; i++)
        agrees &= fabs(first[i] - d_latents[i]) < 1e-9 * (1 + fabs(first[i]));

    double best_flat = INFINITY, best_direct = INFINITY, began = cpu_seconds();
    for (int run = 0; wants_another_run(run, began); run++) {
        double start = cpu_seconds();
        for (int i = 0; i < REPEATS; i++)
            flat(NULL, COUNT, x, y, latents, d_latents);
        double middle = cpu_seconds();
        for (int i = 0; i < REPEATS; i++)
            direct(COUNT, x, y, latents, d_latents);
        best_direct = fmin(best_direct, cpu_seconds() - middle);
        best_flat = fmin(best_flat, middle - start);
    }
    printf("%s %g %g\n", name, best_flat, best_direct);
    return agrees;
}

int main(void) {
    bool agrees = compare("line", line_log_density_grad, line_direct_grad) &&
                  compare("schools", schools_log_density_grad, schools_direct_grad) &&
                  compare("volatility", volatility_log_density_grad, volatility_direct_grad) &&
                  compare("logistic", logistic_log_density_grad, logistic_direct_grad);
    return agrees ? EXIT_SUCCESS : EXIT_FAILURE;
}
