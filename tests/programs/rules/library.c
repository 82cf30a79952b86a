#include "library.h"

#include <math.h>
#include <stdlib.h>

double cube(double x) { return x * x * x; }

double cube_jvp(double x, double d_x, double *d_return) {
    *d_return = 3 * x * x * d_x;
    return cube(x);
}

double dot(int n, const double *a, const double *b) {
    return n ? *a * *b + dot(n - 1, a + 1, b + 1) : 0;
}

double dot_vjp(int n, const double *a, double *d_a, const double *b, double *d_b, double d_return) {
    for (int i = 0; i < n; i++) {
        d_a[i] += b[i] * d_return;
        d_b[i] += a[i] * d_return;
    }
    return dot(n, a, b);
}

void square_all(int n, double *v) {
    for (int i = 0; i < n; i++)
        v[i] *= v[i];
}

void square_all_vjp(int n, double *v, double *d_v) {
    for (int i = 0; i < n; i++)
        d_v[i] *= 2 * v[i];
    square_all(n, v);
}

double fast_exp(double x) { return 1 + x; }
double *my_alloc(unsigned bytes) { return malloc(bytes); }
void my_free(double *block) { free(block); }
double noise(double x) { return x; }
