// A gradient leaves errno as the function does, and no shadow that its caller cannot free.
// adc: grad side_effects.c -f power -f squares -o side_effects_grad.c
#include "check.h"

#include <errno.h>

typedef struct {
    double *values;
    double sum;
} Squares;

double power(double base, double exponent) { return pow(base, exponent); }

Squares squares(const double *x, int count) {
    Squares result = {malloc((size_t)count * sizeof(double)), 0};
    for (int i = 0; i < count; i++)
        result.values[i] = x[i] * x[i];
    for (int i = 0; i < count; i++)
        result.sum += result.values[i];
    return result;
}

double power_grad(double base, double *d_base, double exponent, double *d_exponent);
Squares squares_grad(const double *x, double *d_x, int count);

int main(void) {
    double d_base = 0, d_exponent = 0;
    errno = 0;
    power_grad(0, &d_base, 2, &d_exponent);
    power_grad(-2, &d_base, 2, &d_exponent);
    CHECK_EQUAL(errno, 0);
    CHECK_EQUAL(d_base, -4);

    double x[2] = {1, 2}, d_x[2] = {0};
    free(squares_grad(x, d_x, 2).values);
    CHECK_EQUAL(d_x[1], 4);
    return 0;
}
