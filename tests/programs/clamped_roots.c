// Distances and angles from inner products, clamped against rounding. On the diagonal they are
// exactly on their bounds, and add nothing.
// adc: grad clamped_roots.c -f spread -o spread_grad.c
// adc: jvp clamped_roots.c -f spread -o spread_jvp.c
#include "check.h"

double spread(double scale, double length, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            double a = i * scale, b = j * scale;
            sum += sqrt(fmax(a * a + b * b - 2 * a * b, 0));
        }
        double u = (1 + i) * length;
        sum += acos(fmin(u * u / (fabs(u) * fabs(u)), 1));
    }
    return sum;
}

double spread_grad(double scale, double *d_scale, double length, double *d_length, int n);
double spread_jvp(double scale, double d_scale, double length, double d_length, int n,
                  double *d_return);

int main(void) {
    double d_scale = 0, d_length = 0, slope;
    spread_grad(2, &d_scale, 0.5, &d_length, 3);
    CHECK_EQUAL(d_scale, 8);
    CHECK_EQUAL(d_length, 0);
    spread_jvp(2, 1, 0.5, 1, 3, &slope);
    CHECK_EQUAL(slope, 8);
    return 0;
}
