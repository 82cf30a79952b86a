// time_by_hand.c: prints, for each kernel of by_hand.c, its derivative's time over its own.
#include "timing.h"

#include "axpy.h"
#include "dot.h"
#include "potential.h"
#include "product.h"
#include "softmax.h"

#include <math.h>
#include <stdio.h>

double dot(int n, const double *x, const double *y);
void axpy(int n, float a, const float *x, float *y);
void product(int n, const double *a, const double *b, double *c);
float potential(int n, const float *x, const float *y, const float *z, const float *m);
void softmax(int n, const float *x, float *y);

// The rows are a little longer than they need be, so that they fall in different sets of the cache.
enum { ROWS = 8, LENGTH = 4096 + 80, REPEATS = 100 };
static _Alignas(64) double d[ROWS][LENGTH];
static _Alignas(64) float f[ROWS][LENGTH];

#define TIME(best, call)                                                                           \
    double best = INFINITY;                                                                        \
    for (double start = cpu_seconds(), before = start, runs = 0;                                   \
         wants_another_run((int)runs, start); runs++, before = cpu_seconds()) {                    \
        for (int i = 0; i < REPEATS; i++)                                                          \
            call;                                                                                  \
        best = fmin(best, cpu_seconds() - before);                                                 \
    }
#define COMPARE(function, derivative)                                                              \
    {                                                                                              \
        TIME(plain, function)                                                                      \
        TIME(derived, derivative)                                                                  \
        printf("%g\n", derived / plain);                                                           \
    }

int main(void) {
    for (int row = 0; row < ROWS; row++)
        for (int i = 0; i < LENGTH; i++)
            f[row][i] = (float)(d[row][i] = 0.5 + 0.4 * sin(row + 3 * i));
    float d_a = 0;
    COMPARE(dot(1024, d[0], d[1]), dot_grad(1024, d[0], d[2], d[1], d[3]))
    COMPARE(axpy(2048, 1e-9F, f[0], f[1]), axpy_vjp(2048, 1e-9F, &d_a, f[0], f[2], f[1], f[3]))
    COMPARE(product(64, d[0], d[1], d[2]), product_vjp(64, d[0], d[3], d[1], d[4], d[2], d[5]))
    COMPARE(potential(256, f[0], f[1], f[2], f[3]),
            potential_grad(256, f[0], f[4], f[1], f[5], f[2], f[6], f[3], f[7]))
    COMPARE(softmax(2048, f[0], f[1]), softmax_vjp(2048, f[0], f[2], f[1], f[3]))
}
