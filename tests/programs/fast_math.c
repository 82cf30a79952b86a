// With --fast-math, sums and libm calls run in lanes, and stay close to the function's.
// adc: grad fast_math.c -f spread --fast-math -o spread_grad.c
// adc: grad fast_math.c -f saturate --fast-math -o saturate_grad.c
// adc: batch fast_math.c -f wave --fast-math -o wave_batch.c
// adc: jvp spread_grad.c -o spread_grad_jvp.c
#include "check.h"

enum { N = 101 };

double spread_grad(int n, const double *x, double *d_x);
double spread_grad_jvp(int n, const double *x, const double *v_x, double *d_x, double *hv_x,
                       double *slope);
double saturate_grad(int n, const double *x, double *d_x);
void wave_batch(size_t count, const double *t, double *result);

double spread(int n, const double *x) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += exp(x[i]) + sin(x[i]);
    return total;
}

double wave(double t) { return cos(t) + exp(-t); }

double saturate(int n, const double *x) {
    double total = 0;
    for (int i = 0; i < n; i++)
        total += tanh(x[i]);
    return total;
}

static void check_tails(void) {
    double x[N], d_x[N] = {0};
    for (int i = 0; i < N; i++)
        x[i] = i - 50;
    saturate_grad(N, x, d_x);
    for (int i = 0; i < N; i++)
        CHECK_CLOSE(d_x[i] * cosh(x[i]) * cosh(x[i]), 1);
}

int main(void) {
    check_tails();
    double x[N], ones[N], d_x[N] = {0}, again[N] = {0}, curvature[N] = {0}, waves[N], slope = 0;
    for (int i = 0; i < N; i++) {
        x[i] = 0.01 * i;
        ones[i] = 1;
    }
    CHECK_CLOSE(spread_grad(N, x, d_x), spread(N, x));
    CHECK_CLOSE(spread_grad_jvp(N, x, ones, again, curvature, &slope), spread(N, x));
    wave_batch(N, x, waves);
    for (int i = 0; i < N; i++) {
        CHECK_CLOSE(d_x[i], exp(x[i]) + cos(x[i]));
        CHECK_CLOSE(curvature[i], exp(x[i]) - sin(x[i]));
        CHECK_CLOSE(waves[i], wave(x[i]));
    }
    return 0;
}
