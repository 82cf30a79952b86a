// A size may read mutable static data that --embed shares, and leaves no trace in the source.
// adc: grad scratch_embedded.c -f last_power --embed -o all.c
#include "check.h"

#include <adc/annotate.h>

static int count;

ADC_SCRATCH(w) ADC_SIZE(w, count) static double last_power(double x, double *w) {
    w[0] = x;
    for (int i = 1; i < count; i++)
        w[i] = w[i - 1] * x;
    return w[count - 1];
}

double last_power_grad(double x, double *d_x, double *w);

int main(void) {
    double w[3], d_x = 0;
    count = 3;
    CHECK_EQUAL(last_power_grad(2, &d_x, w), last_power(2, w));
    CHECK_EQUAL(d_x, 12);
    return 0;
}
