#include "library.h"

#include <math.h>

static double (*const steps[])(double) = {cube, fast_exp, noise};

double scalars(double x) { return cube(2 * x) + fast_exp(x) + noise(x) * x; }
double indirect(double x, int i) { return steps[i](x); }

double arrays(const double *x) {
    double v[2] = {x[0], x[1]}, total = 0;
    for (int round = 0; round < 2; round++) {
        total += dot(2, v, x);
        square_all(2, v);
    }
    total += v[0];
    v[0] = v[1] = 0;
    return total;
}

double heap(double x, int n) {
    double *v = my_alloc(n * sizeof *v);
    for (int i = 0; i < n; i++)
        v[i] = x + i;
    square_all(n - 1, v + 1);
    double total = dot(n, v, v);
    my_free(v);
    return total;
}
