/* Guards that keep the general side from a padding index, an endless loop and a domain error. */
// at: 0 1.5
// expect: 1.5 8
#include <errno.h>
#include <math.h>
#include <stdlib.h>

int entries = 3;

static double padded(const double *x) {
    double *u = malloc(3 * sizeof *u), weights[3] = {x[0], 1, 2}, sum = 0;
    int *columns = malloc(entries * sizeof *columns);
    for (int i = 0; i < entries; i++) {
        u[i] = x[1] + i;
        columns[i] = i - 1;
    }
    for (int i = 0; i < entries; i++)
        if (weights[i] != 0)
            sum += weights[i] * u[columns[i]];
    free(columns);
    free(u);
    return sum;
}

static double wrapped_count(double x, double y) {
    if (x == 0)
        return y;
    size_t count = (size_t)ceil(fabs(x) * 10);
    for (size_t i = 0; i < count - 1; i++)
        y += x * x * x;
    return y;
}

static double normalised(double x, double y) {
    double scale = 1;
    if (x == 0)
        return x * y;
    for (; fabs(x) < 0.5; x *= 2)
        scale /= 2;
    return x * scale * y;
}

static double checked_logarithm(double x, double y) {
    errno = 0;
    double result = x == 0 ? 0 : x * x * x * log(fabs(x));
    return errno ? -1 : result + 4 * y;
}

double f(const double *x) {
    return padded(x) + wrapped_count(x[0], x[1]) + normalised(x[0], x[1]) +
           checked_logarithm(x[0], x[1]);
}
