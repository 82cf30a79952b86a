// Parameters may alias, and then their shadows do too.
// adc: grad aliased_parameters.c -f scale_by_first -f shift -o grad.c --header grad.h
#include "check.h"

#include <string.h>

void scale_by_first(int n, const double *factor, double *y) {
    for (int i = 0; i < n; i++)
        y[i] *= factor[0];
}

// Nothing but the block copy shows that the members lead to floats, and so may overlap.
struct Window {
    int n;
    double *from, *to;
};

void shift(const struct Window *w) { memmove(w->to, w->from, w->n * sizeof(double)); }

void shift_grad(const struct Window *w, struct Window *d_w);
void scale_by_first_grad(int n, const double *factor, double *d_factor, double *y, double *d_y);

int main(void) {
    // y becomes {y0^2, y1 y0^2}.
    double y[2] = {3, 5}, d_y[2] = {1, 1};
    scale_by_first_grad(2, y, d_y, y, d_y);
    CHECK(y[0] == 9 && y[1] == 45);
    CHECK_CLOSE(d_y[0], 6 + 30);
    CHECK_CLOSE(d_y[1], 9);

    // x becomes {x1, x2, x2}.
    double x[3] = {1, 2, 3}, d_x[3] = {10, 20, 40};
    shift_grad(&(struct Window){2, x + 1, x}, &(struct Window){0, d_x + 1, d_x});
    CHECK(d_x[0] == 0 && d_x[1] == 10 && d_x[2] == 60);
    return 0;
}
