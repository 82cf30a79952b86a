// With --strong-zero, an output whose seed is zero adds nothing, though its slope is infinite.
// adc: grad zero_seed.c -f root --strong-zero -o root_grad.c --header root_grad.h
#include "check.h"

void root(const double *x, double *y) {
    y[0] = sin(sqrt(x[0]));
    y[1] = sqrt(x[1]);
}

void root_grad(const double *x, double *d_x, double *y, double *d_y);

int main(void) {
    const double x[2] = {0, 4};
    double d_x[2] = {0}, y[2], d_y[2] = {0, 1};
    root_grad(x, d_x, y, d_y);
    CHECK_EQUAL(d_x[0], 0);
    CHECK_EQUAL(d_x[1], 0.25);
    return 0;
}
