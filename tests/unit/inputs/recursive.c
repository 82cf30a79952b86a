// A program whose active and inactive callees are both recursive.
#include <stdlib.h>

double gain = 2;

static double power(double x, int n) { return n ? x * power(x, n - 1) : 1; }

static void release(int *block, int depth) {
    if (depth)
        release(block, depth - 1);
    else
        free(block);
}

double entry(double a, const double *x, double *y) {
    int *order = calloc(1, sizeof *order);
    if (!order)
        return 0;
    y[0] = power(a, 3) * x[*order];
    release(order, 2);
    return gain * power(x[1], 2);
}
