// models.c: probabilistic models, and their log densities as a person would write them out.
#include <adc/trace.h>

#define NORMAL(address, mean, deviation)                                                           \
    ADC_SAMPLE(adc_normal, adc_normal_logpdf, address, random, mean, deviation)

static double normal(double mean, double deviation, double x) {
    double z = (x - mean) / deviation;
    return -0.5 * z * z - (log(deviation) + 0.91893853320467274);
}

// Three latent values and much data.
void line(AdcRandom *random, int n, const double *x, const double *y) {
    double intercept = NORMAL("intercept", 0, 2), slope = NORMAL("slope", 0, 2);
    double noise = exp(NORMAL("log_noise", 0, 1));
    for (int i = 0; i < n; i++)
        ADC_OBSERVE(y[i], adc_normal_logpdf, ADC_AT("y", i), intercept + slope * x[i], noise);
}

double line_direct(int n, const double *x, const double *y, const double *latents) {
    double intercept = latents[0], slope = latents[1], noise = exp(latents[2]);
    double sum = normal(0, 2, intercept) + normal(0, 2, slope) + normal(0, 1, latents[2]);
    for (int i = 0; i < n; i++)
        sum += normal(intercept + slope * x[i], noise, y[i]);
    return sum;
}

// A latent value for each datum, each in a sub-trace.
static void school(AdcRandom *random, double mean, double spread, double x, double y) {
    double effect = NORMAL("effect", mean, spread);
    ADC_OBSERVE(y, adc_normal_logpdf, "y", effect + x, 0.5);
}

void schools(AdcRandom *random, int n, const double *x, const double *y) {
    double mean = NORMAL("mean", 0, 5), spread = exp(NORMAL("log_spread", 0, 1));
    for (int i = 0; i < n; i++)
        school(random, mean, spread, x[i], y[i]);
}

double schools_direct(int n, const double *x, const double *y, const double *latents) {
    double mean = latents[0], spread = exp(latents[1]);
    double sum = normal(0, 5, mean) + normal(0, 1, latents[1]);
    for (int i = 0; i < n; i++)
        sum += normal(mean, spread, latents[2 + i]) + normal(latents[2 + i] + x[i], 0.5, y[i]);
    return sum;
}

// A chain of latent values: stochastic volatility.
void volatility(AdcRandom *random, int n, const double *x, const double *y) {
    double memory = tanh(NORMAL("memory", 0, 1)), level = NORMAL("start", 0, 1);
    for (int i = 0; i < n; i++) {
        level = NORMAL(ADC_AT("level", i), memory * level, 0.3);
        ADC_OBSERVE(y[i], adc_normal_logpdf, ADC_AT("y", i), x[i], exp(level));
    }
}

double volatility_direct(int n, const double *x, const double *y, const double *latents) {
    double memory = tanh(latents[0]), sum = normal(0, 1, latents[0]) + normal(0, 1, latents[1]);
    for (int i = 0; i < n; i++)
        sum += normal(memory * latents[1 + i], 0.3, latents[2 + i]) +
               normal(x[i], exp(latents[2 + i]), y[i]);
    return sum;
}

// Logistic regression, with the weights in an array.
enum { FEATURES = 20 };

static double probability(const double *weights, const double *features) {
    double sum = 0;
    for (int k = 0; k < FEATURES; k++)
        sum += weights[k] * features[k];
    return 1 / (1 + exp(-sum));
}

void logistic(AdcRandom *random, int n, const double *x, const double *y) {
    double weights[FEATURES];
    for (int k = 0; k < FEATURES; k++)
        weights[k] = NORMAL(ADC_AT("weight", k), 0, 1);
    for (int i = 0; i + FEATURES <= n; i++)
        ADC_OBSERVE(y[i] > 0, adc_bernoulli_logpdf, ADC_AT("y", i), probability(weights, x + i));
}

double logistic_direct(int n, const double *x, const double *y, const double *latents) {
    double sum = 0;
    for (int k = 0; k < FEATURES; k++)
        sum += normal(0, 1, latents[k]);
    for (int i = 0; i + FEATURES <= n; i++) {
        double p = probability(latents, x + i);
        sum += y[i] > 0 ? log(p) : log1p(-p);
    }
    return sum;
}
