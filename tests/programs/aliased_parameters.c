// Parameters may alias, and then their shadows do too.
// adc: grad aliased_parameters.c -f scale_by_first -o grad.c --header grad.h
#include "check.h"

void scale_by_first(int n, const double *factor, double *y) {
    for (int i = 0; i < n; i++)
        y[i] *= factor[0];
}

void scale_by_first_grad(int n, const double *factor, double *d_factor, double *y, double *d_y);

int main(void) {
    // y becomes {y0^2, y1 y0^2}.
    double y[2] = {3, 5}, d_y[2] = {1, 1};
    scale_by_first_grad(2, y, d_y, y, d_y);
    CHECK(y[0] == 9 && y[1] == 45);
    CHECK_CLOSE(d_y[0], 6 + 30);
    CHECK_CLOSE(d_y[1], 9);
    return 0;
}
