// A loop whose bounds are at the ends of their type runs as often in every sweep.
// adc: vjp extreme_bounds.c -f sweeps -o vjp.c --header vjp.h
// adc: hvp extreme_bounds.c -f sweeps -o hvp.c --header hvp.h
#include "check.h"

#include <limits.h>

double sweeps(int low, int high, long last, double x) {
    double s = 1;
    for (int i = low; i < high; i++)
        s = s * x + 1;
    for (int i = high; i > low; i--)
        s = s * x;
    for (int i = 0; i < high && low == 0; i++)
        s = s * x;
    for (long i = 0; i < last; i++)
        s = s * x;
    double window[16] = {0};
    for (int i = low; i < high; i++)
        window[i - low] = s * x;
    for (int i = low; i < high; i += 2)
        s = s * window[i - low];
    return s * x;
}

double sweeps_vjp(int low, int high, long last, double x, double *d_x, double d_return);
double sweeps_hvp(int low, int high, long last, double x, double *d_x, double v_x, double *hv_x);

static void check_bounds(int low, int high, double slope, double curvature) {
    double d_x = 0, hv_x = 0;
    sweeps_vjp(low, high, LONG_MIN, 2, &d_x, 1);
    CHECK_CLOSE(d_x, slope);
    sweeps_hvp(low, high, LONG_MIN, 2, &d_x, 1, &hv_x);
    CHECK_CLOSE(hv_x, curvature);
}

int main(void) {
    check_bounds(INT_MAX, INT_MIN, 1, 0);
    check_bounds(0, INT_MIN, 1, 0);
    check_bounds(INT_MIN, INT_MIN, 1, 0);
    check_bounds(INT_MAX, INT_MAX, 1, 0);
    check_bounds(INT_MIN, INT_MIN + 1, 384, 848); // (x + 1)^2 x^4
    return 0;
}
