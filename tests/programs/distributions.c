// Each density of <adc/distributions.h> sums to 1 and has the textbook's moments, its sampler
// follows it, and its gradient is right where a factor is zero. Also a store of the user's own.
// adc: trace distributions.c --flat --wrt shape,p -o edges.c --header edges.h
#include "check.h"

#include <adc/trace.h>

enum { DRAWS = 20000, STEPS = 40000 };

typedef struct {
    double mass, mean, square; // By quadrature.
    double at, below;          // A point, and the mass below it.
    double drawn_sum, drawn_below;
} Tally;

static void add_mass(Tally *tally, double x, double mass) {
    tally->mass += mass;
    tally->mean += mass * x;
    tally->square += mass * x * x;
    tally->below += x < tally->at ? mass : 0;
}

static void add_draw(Tally *tally, double x) {
    tally->drawn_sum += x;
    tally->drawn_below += x < tally->at;
}

// The draws are held to four standard errors. A variance of NaN means that there are no moments.
static void check_tally(const Tally *tally, double mean, double variance) {
    CHECK_WITHIN(tally->mass, 1, 2e-3);
    CHECK(tally->below > 0.1 && tally->below < 0.9);
    CHECK(fabs(tally->drawn_below / DRAWS - tally->below) < 2 / sqrt(DRAWS));
    if (isnan(variance))
        return;
    CHECK_WITHIN(tally->mean, mean, 5e-3);
    CHECK_WITHIN(tally->square - tally->mean * tally->mean, variance, 1e-2);
    CHECK(fabs(tally->drawn_sum / DRAWS - mean) < 4 * sqrt(variance / DRAWS));
}

// The nodes x = sinh(u) reach far into both tails.
#define CONTINUOUS(name, point, mean, variance, ...)                                               \
    do {                                                                                           \
        Tally tally = {.at = point};                                                               \
        for (int i = 0; i < STEPS; i++) {                                                          \
            double u = 24 * (i + 0.5) / STEPS - 12, width = 24 * cosh(u) / STEPS;                  \
            add_mass(&tally, sinh(u), width *exp(adc_##name##_logpdf(__VA_ARGS__, sinh(u))));      \
        }                                                                                          \
        for (int i = 0; i < DRAWS; i++)                                                            \
            add_draw(&tally, adc_##name(&random, __VA_ARGS__));                                    \
        check_tally(&tally, mean, variance);                                                       \
    } while (0)

#define DISCRETE(name, low, high, point, mean, variance, ...)                                      \
    do {                                                                                           \
        Tally tally = {.at = point};                                                               \
        for (int k = low; k <= high; k++)                                                          \
            add_mass(&tally, k, exp(adc_##name##_logpdf(__VA_ARGS__, k)));                         \
        for (int i = 0; i < DRAWS; i++)                                                            \
            add_draw(&tally, adc_##name(&random, __VA_ARGS__));                                    \
        check_tally(&tally, mean, variance);                                                       \
    } while (0)

static void check_continuous(AdcRandom random) {
    CONTINUOUS(uniform, 0, 1, 16.0 / 12, -1, 3);
    CONTINUOUS(normal, 3, 1, 4, 1, 2);
    CONTINUOUS(lognormal, 2, exp(0.325), (exp(0.25) - 1) * exp(0.65), 0.2, 0.5);
    CONTINUOUS(exponential, 0.2, 0.5, 0.25, 2);
    CONTINUOUS(laplace, -1, 1, 8, 1, 2);
    CONTINUOUS(cauchy, 3, NAN, NAN, 1, 2);
    CONTINUOUS(student_t, 3, 1, 6, 6, 1, 2);
    CONTINUOUS(gamma, 2, 1.5, 0.75, 3, 2);
    CONTINUOUS(gamma, 1, 1.8, 3.6, 0.9, 0.5);
    CONTINUOUS(beta, 0.2, 2.0 / 7, 10.0 / 392, 2, 5);
}

static void check_discrete(AdcRandom random) {
    const double weights[] = {1, 0, 3, 4};
    DISCRETE(bernoulli, 0, 1, 0.5, 0.3, 0.21, 0.3);
    DISCRETE(binomial, -1, 11, 2, 3, 2.1, 10, 0.3);
    DISCRETE(binomial, -1, 1001, 310, 300, 210, 1000, 0.3);
    DISCRETE(poisson, -1, 60, 2, 2.5, 2.5, 2.5);
    DISCRETE(poisson, -1, 900, 290, 300, 300, 300);
    DISCRETE(categorical, -1, 4, 1, 2.25, 0.9375, 4, weights);
}

static void check_limits(AdcRandom random) {
    AdcRandom published = {1234567}; // The reference sequence of SplitMix64.
    CHECK(adc_random_bits(&published) == 6457827717110365317U);
    CHECK_CLOSE(adc_gamma_logpdf(1, 2, 0), log(2));
    CHECK_EQUAL(adc_binomial_logpdf(3, 1, 3), 0);
    CHECK_EQUAL(adc_poisson_logpdf(0, 0), 0);
    CHECK(isnan(adc_normal_logpdf(0, -1, 0)) && isnan(adc_gamma_logpdf(-0.5, 1, 1)));
    CHECK(isnan(adc_bernoulli_logpdf(1.5, true)) && isnan(adc_lognormal_logpdf(0, -1, 1)));
    for (int i = 0; i < 100; i++) {
        CHECK(isfinite(adc_gamma_logpdf(1e-3, 1, adc_gamma(&random, 1e-3, 1))));
        CHECK(isfinite(adc_beta_logpdf(1e-3, 1e-3, adc_beta(&random, 1e-3, 1e-3))));
    }
}

void edges(AdcRandom *random, double shape, double p) {
    double x = ADC_SAMPLE(adc_gamma, adc_gamma_logpdf, "x", random, shape, 1);
    ADC_OBSERVE(0, adc_binomial_logpdf, "none", 4, p);
    ADC_OBSERVE(0, adc_poisson_logpdf, "quiet", x);
}

void edges_condition(AdcRandom *random, double shape, double p, double *log_likelihood,
                     const AdcTrace *observations, AdcTrace *trace);
double edges_log_density_grad(AdcRandom *random, double shape, double *d_shape, double p,
                              double *d_p, const double *latents, double *d_latents);

static void check_edges(void) {
    const double euler = 0.57721566490153286, x = 3;
    double d_shape = 0, d_p = 0, d_x = 0;
    CHECK_CLOSE(edges_log_density_grad(NULL, 1, &d_shape, 0, &d_p, &x, &d_x), -6);
    CHECK_CLOSE(d_shape, log(3) + euler);
    CHECK_CLOSE(d_p, -4);
    CHECK_CLOSE(d_x, -2);
}

// A store that answers every question with one number, and adds up what it is told.
typedef struct {
    AdcTrace base;
    double answer, scores;
    int counts[ADC_ROLE_RESULT + 1];
} Oracle;

static void oracle_begin(AdcTrace *trace, const char *function) {
    CHECK(trace && strcmp(function, "edges") == 0);
}

static void oracle_add(AdcTrace *trace, AdcRole role, const char *address, AdcValue value,
                       double score) {
    CHECK(*address && value.data);
    ((Oracle *)trace)->counts[role]++;
    ((Oracle *)trace)->scores += score;
}

static AdcValue oracle_get(const AdcTrace *trace, const char *address) {
    CHECK(strcmp(address, "x") == 0);
    return (AdcValue){&((const Oracle *)trace)->answer, sizeof(double), "double"};
}

static void check_own_store(void) {
    static const AdcTraceInterface functions = {
        .begin = oracle_begin, .add_value = oracle_add, .get_choice = oracle_get};
    Oracle oracle = {.base = {&functions}, .answer = 3};
    AdcTrace *trace = adc_trace_new();
    edges_condition(NULL, 1, 0, NULL, &oracle.base, trace);
    CHECK_EQUAL(ADC_GET(trace, "x", double), 3);
    edges_condition(NULL, 1, 0, NULL, trace, &oracle.base);
    CHECK_CLOSE(oracle.scores, -6);
    CHECK(oracle.counts[ADC_ROLE_ARGUMENT] == 3 && oracle.counts[ADC_ROLE_OBSERVATION] == 2);
    adc_trace_free(trace);
}

int main(void) {
    check_continuous(adc_random_seed(1));
    check_discrete(adc_random_seed(2));
    check_limits(adc_random_seed(3));
    check_edges();
    check_own_store();
    return 0;
}
