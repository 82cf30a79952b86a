// Models with calls, loops, branches on choices, recursion, structs and function pointers.
#include "models.h"

#define NORMAL(address, mean, deviation)                                                           \
    ADC_SAMPLE(adc_normal, adc_normal_logpdf, address, random, mean, deviation)

double leaf(AdcRandom *random, double center) { return NORMAL("x", center, 0.5); }

double heavy_leaf(AdcRandom *random, double center) {
    return ADC_SAMPLE(adc_cauchy, adc_cauchy_logpdf, "x", random, center, 2);
}

double no_leaf(AdcRandom *random, double center) { return random ? center : 0; }

double nested(AdcRandom *random, int n, const double *y, double scale) {
    double mean = NORMAL("mean", 1, scale);
    double noise = 1;
    if (ADC_SAMPLE(adc_bernoulli, adc_bernoulli_logpdf, "is_noisy", random, 1 / (1 + scale)))
        noise = ADC_SAMPLE(adc_gamma, adc_gamma_logpdf, "noise", random, 3, scale);
    for (int i = 0; i < n; i++)
        ADC_OBSERVE(y[i], adc_normal_logpdf, ADC_AT("y", i), leaf(random, mean), noise);
    return ADC_CALL(leaf, "last", random, sin(mean));
}

double tree(AdcRandom *random, int depth, double center) {
    double x = NORMAL("x", center, 1 + center * center);
    if (depth == 0 || !ADC_SAMPLE(adc_bernoulli, adc_bernoulli_logpdf, "splits", random, 0.8))
        return x;
    double left = tree(random, depth - 1, tanh(x));
    return left * tree(random, depth - 1, cos(left));
}

// ---- Structs, as parameters and as values; both functions change their copies ----

static Point jitter(AdcRandom *random, Point center, float deviation) {
    for (int i = 0; i < 3; i++)
        center.v[i] = adc_normal(random, center.v[i], deviation);
    return center;
}

static double jitter_logpdf(Point center, float deviation, Point x) {
    double sum = 0;
    for (int i = 0; i < 3; i++) {
        x.v[i] -= center.v[i];
        sum += adc_normal_logpdf(0, deviation, x.v[i]);
    }
    return sum;
}

Point walk(AdcRandom *random, Point start, int steps) {
    Point at = start;
    char address[32];
    for (int i = 0; i < steps; i++) {
        snprintf(address, sizeof address, "step %d", i);
        at = ADC_SAMPLE(jitter, jitter_logpdf, address, random, at, 0.25F);
    }
    ADC_OBSERVE(start, jitter_logpdf, "home", at, 2);
    return at;
}

// ---- Fixed choices, though observations, memory and plain branches depend on them ----

static double named_normal(AdcRandom *random, const char *address, double mean, double deviation) {
    return NORMAL(address, mean, deviation);
}

static double chain(AdcRandom *random, int length, double center) {
    return length ? chain(random, length - 1, leaf(random, center)) : center;
}

double hierarchy(Setting *setting, const double *y) {
    AdcRandom *random = &setting->random;
    setting->calls++;
    double spread = exp(NORMAL("log_spread", 0, setting->scale));
    double *effects = malloc((size_t)setting->groups * sizeof *effects), total = 0;
    for (int g = 0; g < setting->groups; g++)
        effects[g] = named_normal(random, ADC_AT("effect", g), 0, spread);
    for (int g = 0; g < setting->groups; g++) {
        for (int k = 0; k < 2; k++)
            total += NORMAL(ADC_AT(ADC_AT("cell", g), k), effects[g], 1);
        if (effects[g] > 0)
            ADC_OBSERVE(y[g], adc_student_t_logpdf, ADC_AT("y", g), 4, effects[g], spread);
    }
    free(effects);
    return chain(random, 2, total);
}

// ---- Choices that are kept in variables and arrays, which the flat entry reads again ----

void series(AdcRandom *random, int n, unsigned back) {
    double drift = 2 * NORMAL("push", NORMAL("pull", 0, 1), 1), path[n + 1], mixed[n + 1];
    for (int t = 0; t < n; t++)
        drift = NORMAL(ADC_AT("drift", t), NORMAL(ADC_AT("jump", t), 0, 2) - drift, 1);
    double level = NORMAL("start", 0, 1);
    for (int t = 0; t < n; t++)
        level = NORMAL(ADC_AT("level", t), 0.9 * level, 1);
    mixed[0] = level;
    path[0] = NORMAL("origin", drift, 1);
    for (int t = 1; t <= n; t++)
        mixed[t] = path[t] = NORMAL(ADC_AT("path", t), sin(path[t - 1]), 1);
    for (unsigned t = 1; t <= (unsigned)n; t++)
        ADC_OBSERVE(path[t + back], adc_normal_logpdf, ADC_AT("y", t), mixed[t - 1] * path[t], 1);
}

// ---- Pointers to models ----

double higher(AdcRandom *random, Prior *prior, double center) {
    double first = prior(random, center);
    return ADC_CALL(prior, ADC_AT("again", 7), random, first);
}

// ---- A sampler with no generator and no parameters, a global, and a choice that nothing uses ----

int draws;
double penalty = 1;

static float counted(void) { return (float)++draws; }
static float counted_logpdf(float x) { return -penalty * x * x; }
static double spare(double rate) { return rate; }
static double spare_logpdf(double rate, double x) { return x > rate ? -1 : -2; }

static void spend(int count, ...) {
    va_list rates;
    va_start(rates, count);
    ADC_SAMPLE(spare, spare_logpdf, "spare", va_arg(rates, double));
    va_end(rates);
}

double odd(double rate) {
    spend(1, rate);
    float x = ADC_SAMPLE(counted, counted_logpdf, "count");
    ADC_OBSERVE(2.0F, counted_logpdf, "two");
    return ADC_SAMPLE(spare, adc_exponential_logpdf, "wait", rate * x);
}
