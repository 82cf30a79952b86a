// narrow.c: what the benchmark truncates: a rational function, summed over an array. Each sum waits
// for the last one's rounding. The operations are macros so that MPFR can stand in for them.
#ifndef ADD
#define ADD(x, y) ((x) + (y))
#define MULTIPLY(x, y) ((x) * (y))
#define DIVIDE(x, y) ((x) / (y))
#endif

double response(int n, const double *x, const double *weights, double *y) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        double square = MULTIPLY(x[i], x[i]);
        double above = MULTIPLY(x[i], ADD(27, square));
        double below = ADD(27, MULTIPLY(9, square));
        y[i] = DIVIDE(above, below);
        sum = ADD(sum, MULTIPLY(weights[i], y[i]));
    }
    return sum;
}
