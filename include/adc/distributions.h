/* distributions.h: a generator of random numbers, and the common distributions.
 *
 * `adc_NAME(random, parameters...)` draws, and `adc_NAME_logpdf(parameters..., x)` is the log
 * density or mass, which is -INFINITY outside the support. With parameters that are out of range, a
 * sampler calls ADC_FAIL and a density gives NaN. */
#ifndef ADC_DISTRIBUTIONS_H
#define ADC_DISTRIBUTIONS_H

#ifdef __ADC__
#pragma GCC system_header
#endif

#include "trace_interface.h"

#include <math.h>
#include <stdint.h>

#define ADC_INTERNAL_PI 3.14159265358979323846
#define ADC_INTERNAL_LOG_PI 1.14472988584940017414
#define ADC_INTERNAL_LOG_SQRT_2_PI 0.91893853320467274178

/* ---- The generator ---- */

/* Steele, Lea and Flood's SplitMix64. Any state will do, and a copy continues the same sequence. */
typedef struct {
    uint64_t state;
} AdcRandom;

static inline uint64_t adc_random_bits(AdcRandom *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

static inline AdcRandom adc_random_seed(uint64_t seed) {
    AdcRandom random = {seed};
    random.state = adc_random_bits(&random);
    return random;
}

/* Uniform between 0 and 1, and never either. */
static inline double adc_random_unit(AdcRandom *random) {
    return ((double)(adc_random_bits(random) >> 12) + 0.5) / 4503599627370496.0;
}

/* ---- Shared parts ---- */

#define ADC_INTERNAL_REQUIRE(sampler, condition)                                                   \
    if (!(condition))                                                                              \
    ADC_FAIL(#sampler " needs " #condition)

/* It is added to a density, whose gradient so needs no branch. */
static inline double adc_internal_nan_unless(bool is_in_range) { return is_in_range ? 0 : NAN; }

/* These two take 0 log 0 as 0. They test both factors, or they would lose their slope in `a`. */
static inline double adc_internal_times_log(double a, double x) {
    return a == 0 && x == 0 ? 0 : a * log(x);
}

static inline double adc_internal_times_log_rest(double a, double x) {
    return a == 0 && x == 1 ? 0 : a * log1p(-x);
}

/* ---- Continuous ---- */

static inline double adc_uniform(AdcRandom *random, double low, double high) {
    ADC_INTERNAL_REQUIRE(adc_uniform, low < high);
    return fmin(low + (high - low) * adc_random_unit(random), high);
}

static inline double adc_uniform_logpdf(double low, double high, double x) {
    if (!(low < high))
        return NAN;
    return x >= low && x <= high ? -log(high - low) : -INFINITY;
}

static inline double adc_normal(AdcRandom *random, double mean, double deviation) {
    ADC_INTERNAL_REQUIRE(adc_normal, deviation > 0);
    double radius = sqrt(-2 * log(adc_random_unit(random)));
    return mean + deviation * radius * cos(2 * ADC_INTERNAL_PI * adc_random_unit(random));
}

static inline double adc_normal_logpdf(double mean, double deviation, double x) {
    double z = (x - mean) / deviation;
    return -0.5 * z * z - (log(deviation) + ADC_INTERNAL_LOG_SQRT_2_PI);
}

/* The parameters are those of its logarithm. */
static inline double adc_lognormal(AdcRandom *random, double mean, double deviation) {
    return exp(adc_normal(random, mean, deviation));
}

static inline double adc_lognormal_logpdf(double mean, double deviation, double x) {
    return x > 0 ? adc_normal_logpdf(mean, deviation, log(x)) - log(x) : -INFINITY;
}

static inline double adc_exponential(AdcRandom *random, double rate) {
    ADC_INTERNAL_REQUIRE(adc_exponential, rate > 0);
    return -log(adc_random_unit(random)) / rate;
}

static inline double adc_exponential_logpdf(double rate, double x) {
    if (!(rate > 0))
        return NAN;
    return x >= 0 ? log(rate) - rate * x : -INFINITY;
}

static inline double adc_laplace(AdcRandom *random, double location, double scale) {
    ADC_INTERNAL_REQUIRE(adc_laplace, scale > 0);
    double u = adc_random_unit(random) - 0.5;
    return location + copysign(scale * log1p(-2 * fabs(u)), u);
}

static inline double adc_laplace_logpdf(double location, double scale, double x) {
    return -fabs(x - location) / scale - log(2 * scale);
}

static inline double adc_cauchy(AdcRandom *random, double location, double scale) {
    ADC_INTERNAL_REQUIRE(adc_cauchy, scale > 0);
    return location + scale * tan(ADC_INTERNAL_PI * (adc_random_unit(random) - 0.5));
}

static inline double adc_cauchy_logpdf(double location, double scale, double x) {
    double z = (x - location) / scale;
    return -log1p(z * z) - (log(scale) + ADC_INTERNAL_LOG_PI);
}

/* Marsaglia and Tsang's method. With a small shape, only the logarithm fits in a double. */
static inline double adc_internal_log_of_gamma(AdcRandom *random, double shape) {
    double shrink = shape < 1 ? log(adc_random_unit(random)) / shape : 0;
    double d = shape + (shape < 1) - 1.0 / 3;
    for (;;) {
        double z = adc_normal(random, 0, 1), step = z / (3 * sqrt(d));
        double log_v = step > -1 ? 3 * log1p(step) : -INFINITY;
        if (log(adc_random_unit(random)) < 0.5 * z * z + d * (log_v - expm1(log_v)))
            return log(d) + log_v + shrink;
    }
}

/* A draw is never rounded to a bound of the support, where the density may be infinite. */
static inline double adc_gamma(AdcRandom *random, double shape, double rate) {
    ADC_INTERNAL_REQUIRE(adc_gamma, shape > 0 && shape < INFINITY && rate > 0);
    return fmax(exp(adc_internal_log_of_gamma(random, shape)) / rate, nextafter(0, 1));
}

static inline double adc_gamma_logpdf(double shape, double rate, double x) {
    if (!(shape > 0 && rate > 0))
        return NAN;
    if (!(x >= 0))
        return -INFINITY;
    return adc_internal_times_log(shape - 1, x) - rate * x + (shape * log(rate) - lgamma(shape));
}

static inline double adc_beta(AdcRandom *random, double a, double b) {
    ADC_INTERNAL_REQUIRE(adc_beta, a > 0 && a < INFINITY && b > 0 && b < INFINITY);
    double first = adc_internal_log_of_gamma(random, a);
    double x = 1 / (1 + exp(adc_internal_log_of_gamma(random, b) - first));
    return fmin(fmax(x, nextafter(0, 1)), nextafter(1, 0));
}

static inline double adc_beta_logpdf(double a, double b, double x) {
    if (!(a > 0 && b > 0))
        return NAN;
    if (!(x >= 0 && x <= 1))
        return -INFINITY;
    return adc_internal_times_log(a - 1, x) + adc_internal_times_log_rest(b - 1, x) +
           (lgamma(a + b) - lgamma(a) - lgamma(b));
}

static inline double adc_student_t(AdcRandom *random, double degrees, double location,
                                   double scale) {
    ADC_INTERNAL_REQUIRE(adc_student_t, degrees > 0 && scale > 0);
    double z = adc_normal(random, 0, scale);
    return location + z / sqrt(adc_gamma(random, degrees / 2, degrees / 2));
}

static inline double adc_student_t_logpdf(double degrees, double location, double scale, double x) {
    double z = (x - location) / scale, power = (degrees + 1) / 2;
    double constant =
        lgamma(power) - lgamma(degrees / 2) - (log(degrees) + ADC_INTERNAL_LOG_PI) / 2 - log(scale);
    return constant - power * log1p(z * z / degrees);
}

/* ---- Discrete ---- */

static inline bool adc_bernoulli(AdcRandom *random, double p) {
    ADC_INTERNAL_REQUIRE(adc_bernoulli, p >= 0 && p <= 1);
    return adc_random_unit(random) < p;
}

static inline double adc_bernoulli_logpdf(double p, bool x) {
    return (x ? log(p) : log1p(-p)) + adc_internal_nan_unless(p >= 0 && p <= 1);
}

/* The median of n uniform numbers has a beta distribution, and settles half of the trials. */
static inline int adc_binomial(AdcRandom *random, int n, double p) {
    ADC_INTERNAL_REQUIRE(adc_binomial, n >= 0 && p >= 0 && p <= 1);
    int successes = 0;
    while (n > 16) {
        int rank = n / 2 + 1;
        double median = adc_beta(random, rank, n - rank + 1);
        bool is_success = median < p;
        successes += is_success ? rank : 0;
        n = is_success ? n - rank : rank - 1;
        p = is_success ? (p - median) / (1 - median) : p / median;
    }
    for (; n > 0; n--)
        successes += adc_random_unit(random) < p;
    return successes;
}

static inline double adc_binomial_logpdf(int n, double p, int x) {
    if (!(n >= 0 && p >= 0 && p <= 1))
        return NAN;
    if (x < 0 || x > n)
        return -INFINITY;
    return adc_internal_times_log(x, p) + adc_internal_times_log_rest(n - x, p) +
           (lgamma(n + 1.0) - lgamma(x + 1.0) - lgamma(n - x + 1.0));
}

/* Counts arrivals until the time `rate`, and skips many at once while that is far off. */
static inline int adc_poisson(AdcRandom *random, double rate) {
    ADC_INTERNAL_REQUIRE(adc_poisson, rate >= 0 && rate <= 2e9);
    int arrivals = 0;
    while (rate > 16) {
        int skipped = (int)(0.875 * rate);
        double time = adc_gamma(random, skipped, 1);
        if (time >= rate)
            return arrivals + adc_binomial(random, skipped - 1, rate / time);
        arrivals += skipped;
        rate -= time;
    }
    for (;; arrivals++) {
        rate += log(adc_random_unit(random));
        if (rate <= 0)
            return arrivals;
    }
}

static inline double adc_poisson_logpdf(double rate, int x) {
    if (!(rate >= 0))
        return NAN;
    return x >= 0 ? adc_internal_times_log(x, rate) - rate - lgamma(x + 1.0) : -INFINITY;
}

/* NaN if a weight is negative. */
static inline double adc_internal_total(int n, const double *weights) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += weights[i] >= 0 ? weights[i] : NAN;
    return total;
}

/* An index below n. The weights need not add up to 1. */
static inline int adc_categorical(AdcRandom *random, int n, const double *weights) {
    double total_weight = adc_internal_total(n, weights);
    ADC_INTERNAL_REQUIRE(adc_categorical, total_weight > 0 && total_weight < INFINITY);
    double left = total_weight * adc_random_unit(random);
    int chosen = 0;
    for (int i = 0; i < n && left >= 0; i++) {
        chosen = weights[i] > 0 ? i : chosen;
        left -= weights[i];
    }
    return chosen;
}

static inline double adc_categorical_logpdf(int n, const double *weights, int x) {
    double total_weight = adc_internal_total(n, weights);
    return x >= 0 && x < n ? log(weights[x]) - log(total_weight) : -INFINITY;
}

#endif
