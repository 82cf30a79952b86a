/* Static initialisers hold addresses, long doubles, complex numbers and compound literals. */
// at: 0.5 1.25
// at: 2.0 0.1
#include <complex.h>
#include <math.h>

struct row {
    int count;
    double values[3];
};

static const struct row rows[] = {{2, {1.5, 2.5}}, {3, {0.5, -1, 4}}};
static const double *const middle = &rows[1].values[2] - 1;
static const double *const literal = (const double[]){3, 1.0 / 3};
static const char *const words[] = {"one", "three" + 2, [3] = "\x7f\0z"};
static const long double third = -(1 << 2) / 12.0L + 0x1p-63L;
static const double complex turn = 0.6 + 0.8 * I;
static double (*const bends[])(double) = {sin, &cos};

double f(const double *x) {
    static const struct row *const first = rows;
    double sum = *middle * x[0] + literal[1] * x[1] * first->values[1];
    sum += x[0] * (words[1][0] + words[3][2] + !words[2]) * 0.01;
    sum += x[1] * (double)((third + 1 / 3.0L) * 0x1p63L);
    return sum * cimag(turn * __builtin_complex(x[0], x[1])) + bends[x[0] > 1](x[1]);
}
