// jvp and vjp for each kind of parameter and result.
// adc: jvp forward_signatures.c -o jvp.c --header jvp.h
// adc: vjp forward_signatures.c -f turn -f scale -o vjp.c --header vjp.h
// adc: jvp forward_signatures.c -f scale --wrt k --out y --discard y --name slope -o slope.c
#include "check.h"

#include <complex.h>

double scale(double k, int n, const double *x, double *y) {
    for (int i = 0; i < n; i++)
        y[i] = i ? k * x[i] : 1;
    return k * k;
}

double complex turn(double complex z, float angle) { return z * cexp(I * (double)angle); }

double *ramp(double top) {
    double *values = malloc(2 * sizeof *values);
    values[0] = 1;
    values[1] = top * top;
    return values;
}

double scale_jvp(double k, double d_k, int n, const double *x, const double *d_x, double *y,
                 double *d_y, double *d_return);
double scale_vjp(double k, double *d_k, int n, const double *x, double *d_x, double *y, double *d_y,
                 double d_return);
double slope(double k, double d_k, int n, const double *x, double *y, double *d_y,
             double *d_return);
double complex turn_jvp(double complex z, double complex d_z, float angle, float d_angle,
                        double complex *d_return);
double complex turn_vjp(double complex z, double complex *d_z, float angle, float *d_angle,
                        double complex d_return);
double *ramp_jvp(double top, double d_top, double **d_return);

static void check_arrays(void) {
    const double x[] = {2, 3}, v[] = {10, 100};
    double y[2], d_y[2] = {7, 7}, d_return = 7;
    CHECK_EQUAL(scale_jvp(5, 1, 2, x, v, y, d_y, &d_return), 25);
    CHECK(y[1] == 15 && d_y[0] == 0 && d_y[1] == 503 && d_return == 10);
    CHECK_EQUAL(slope(5, 2, 2, x, y, d_y, &d_return), 25);
    CHECK(d_y[0] == 0 && d_y[1] == 6 && d_return == 20);

    double d_k = 1, d_x[2] = {0};
    CHECK_EQUAL(scale_vjp(5, &d_k, 2, x, d_x, y, d_y, 3), 25);
    CHECK(d_k == 1 + 30 + 18 && d_x[0] == 0 && d_x[1] == 30 && d_y[1] == 0);
}

int main(void) {
    check_arrays();

    double complex d_turn, d_z = 0;
    CHECK(turn_jvp(2, I, 0, 3, &d_turn) == 2 && d_turn == 7 * I);
    float d_angle = 0;
    CHECK(turn_vjp(2, &d_z, 0, &d_angle, 5 + I) == 2 && d_z == 5 + I && d_angle == 2);

    double *d_values = NULL, *values = ramp_jvp(3, 1, &d_values);
    CHECK(values[1] == 9 && d_values[0] == 0 && d_values[1] == 6);
    free(values);
    free(d_values);
    return 0;
}
