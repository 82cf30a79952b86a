// Scalar parameters of each precision. The default rule passes over `main` and `twice`.
// adc: grad scalars.c -o scalars_grad.c --header scalars_grad.h
#include "check.h"

double monomial(double x, int n, double y) { return pow(x, n) * y; }
float wave(float t) { return sinf(2 * t); }
long double ratio(long double a, float b) { return a / b; }
int twice(int n) { return 2 * n; }

double monomial_grad(double x, double *d_x, int n, double y, double *d_y);
float wave_grad(float t, float *d_t);
long double ratio_grad(long double a, long double *d_a, float b, float *d_b);

int main(void) {
    double d_x = 100, d_y = 0;
    CHECK_EQUAL(monomial_grad(2, &d_x, 3, 5, &d_y), 40);
    CHECK_CLOSE(d_x, 100 + 60);
    CHECK_CLOSE(d_y, 8);

    float d_t = 0;
    CHECK_EQUAL(wave_grad(0.25F, &d_t), wave(0.25F));
    CHECK_WITHIN(d_t, 2 * cos(0.5), 1e-6);

    long double d_a = 0;
    float d_b = 0;
    CHECK_EQUAL(ratio_grad(1, &d_a, 3, &d_b), 1.0L / 3);
    CHECK_WITHIN(d_a, 1.0L / 3, 1e-18);
    CHECK_WITHIN(d_b, -1.0 / 9, 1e-6);
    return 0;
}
