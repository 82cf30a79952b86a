// Bayesian linear regression: normal priors on a line, and normal noise of a known size.
#include <adc/trace.h>

void regression(AdcRandom *random, int n, const double *x, const double *y, double noise) {
    double intercept = ADC_SAMPLE(adc_normal, adc_normal_logpdf, "intercept", random, 0, 2);
    double slope = ADC_SAMPLE(adc_normal, adc_normal_logpdf, "slope", random, 0, 2);
    for (int i = 0; i < n; i++)
        ADC_OBSERVE(y[i], adc_normal_logpdf, ADC_AT("y", i), intercept + slope * x[i], noise);
}
