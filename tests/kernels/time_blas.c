// time_blas.c: times examples/gaussian_process.c, or with PRODUCT product_by_blas.c, on matrices of
// order 1,000. Prints the best seconds of the function and of its gradient, and the bytes by which
// the gradient raises the peak of memory. Fails if the gradient is wrong.
#include "timing.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 1000 };

#ifdef PRODUCT
void product(int n, const double *a, const double *b, double *c);
void product_grad(int n, const double *a, double *d_a, const double *b, double *d_b, double *c,
                  double *d_c);

static double a[N * N], d_a[N * N], b[N * N], d_b[N * N], c[N * N], d_c[N * N];

static void prepare(void) {
    for (int i = 0; i < N * N; i++)
        a[i] = i % 7, b[i] = i % 5, d_a[i] = d_b[i] = 0, d_c[i] = 1;
}

static void call_function(void) { product(N, a, b, c); }
static void call_gradient(void) { product_grad(N, a, d_a, b, d_b, c, d_c); }

// The sum of c is linear in a and in b, and all the numbers are integers.
static bool is_right(void) {
    double sum = 0, by_a = 0, by_b = 0;
    for (int i = 0; i < N * N; i++)
        sum += c[i], by_a += a[i] * d_a[i], by_b += b[i] * d_b[i];
    return by_a == sum && by_b == sum;
}
#else
double misfit(int n, const double *t, const double *y, const double theta[3]);
double misfit_grad(int n, const double *t, const double *y, const double *theta, double *d_theta);

static double t[N], y[N], theta[3] = {0.2, -0.4, -1.2}, d_theta[3];

// The times are close enough for no element to underflow, which would slow the function down.
static void prepare(void) {
    for (int i = 0; i < N; i++)
        t[i] = 0.005 * i, y[i] = sin(i);
    memset(d_theta, 0, sizeof d_theta);
}

static void call_function(void) { misfit(N, t, y, theta); }
static void call_gradient(void) { misfit_grad(N, t, y, theta, d_theta); }

static bool is_right(void) {
    const double step = 1e-4;
    double above[3], below[3], slope = 0;
    for (int k = 0; k < 3; k++)
        above[k] = theta[k] + step, below[k] = theta[k] - step, slope += d_theta[k];
    return fabs((misfit(N, t, y, above) - misfit(N, t, y, below)) / (2 * step * slope) - 1) < 1e-6;
}
#endif

static double seconds_of(void (*call)(void)) {
    prepare();
    double start = cpu_seconds();
    call();
    return cpu_seconds() - start;
}

int main(void) {
    double function = seconds_of(call_function), gradient = INFINITY, before = (double)peak_bytes();
    double start = cpu_seconds();
    for (int runs = 0; wants_another_run(runs, start); runs++) {
        function = fmin(function, seconds_of(call_function));
        gradient = fmin(gradient, seconds_of(call_gradient));
    }
    printf("%e %e %e\n", function, gradient, (double)peak_bytes() - before);
    return is_right() ? EXIT_SUCCESS : EXIT_FAILURE;
}
