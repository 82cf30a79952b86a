// Rules, likenesses and constants stand in for functions that adc cannot see.
// adc: grad model.c --const noise,unused --rule jvp:cube=cube_jvp,vjp:dot=dot_vjp,vjp:square_all=square_all_vjp,like:fast_exp=exp,like:my_alloc=malloc,like:my_free=free -o model_grad.c
#include "check.h"

double scalars_grad(double x, double *d_x);
double indirect_grad(double x, double *d_x, int i);
double arrays_grad(const double *x, double *d_x);
double heap_grad(double x, double *d_x, int n);

int main(void) {
    double d = 0;
    CHECK_EQUAL(scalars_grad(2, &d), 64 + 3 + 4);
    CHECK_CLOSE(d, 96 + exp(2) + 2);

    const double values[] = {8, 3, 2}, slopes[] = {12, exp(2), 0};
    for (int i = 0; i < 3; i++) {
        d = 0;
        CHECK_EQUAL(indirect_grad(2, &d, i), values[i]);
        CHECK_CLOSE(d, slopes[i]);
    }

    double d_x[2] = {0};
    CHECK_EQUAL(arrays_grad((double[]){2, 3}, d_x), 13 + 35 + 16);
    CHECK_EQUAL(d_x[0], 4 + 12 + 32);
    CHECK_EQUAL(d_x[1], 6 + 27);

    d = 0;
    CHECK_EQUAL(heap_grad(2, &d, 3), 4 + 81 + 256);
    CHECK_EQUAL(d, 4 + 108 + 256);
    return 0;
}
