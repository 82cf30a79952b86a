// Output that has taken in its source is taken in again, and again, helpers and all.
// adc: grad model.c -f power --embed -o first.c
// adc: vjp first.c -f power_grad --embed -o second.c
// adc: jvp second.c -f power_grad_vjp --embed --name all -o third.c --header third.h
#include "check.h"

int call_count(void);
double all(double x, double direction, double *second, double *third, double *first,
           double *d_first, double *seed, double *d_seed, int n, double weight, double d_weight,
           double *d_return);

int main(void) {
    double first = 0, second = 0, third = 0, seed = 1, unused[3] = {0};
    CHECK_EQUAL(all(3, 1, &second, &third, &first, unused, &seed, unused + 1, 5, 0, 0, unused + 2),
                243);
    CHECK_EQUAL(first, 405);
    CHECK_EQUAL(second, 540);
    CHECK_EQUAL(third, 540);
    CHECK_EQUAL(call_count(), 6);
    return 0;
}
