// Enzyme's own slopes at kinks and at the root of zero, in both modes.
#include "check.h"
#include "enzyme.h"

static double root(double x) { return sqrt(x); }
static double size(double x) { return fabs(x); }
static double with_sign(double x) { return copysign(x, -1); }
static double larger(double x) { return fmax(2 * x, 3 * x); }
static double smaller(double x) { return fmin(2 * x, 3 * x); }
static double excess(double x) { return fdim(3 * x, x); }
static double power_of_zero(double x, double zero) { return pow(zero, x); }
static double norm_plus(double *v) { return sqrt(v[0] * v[0] + v[1] * v[1]) + v[0]; }
static double root_slope(double x) { return __enzyme_autodiff(root, x); }

void check_slopes(void) {
    CHECK(__enzyme_autodiff(root, 0.0) == 0 && __enzyme_fwddiff(root, 0.0, 1.0) == 0);
    CHECK(__enzyme_autodiff(root, 4.0) == 0.25 && __enzyme_fwddiff(root, 4.0, 1.0) == 0.25);
    CHECK(__enzyme_autodiff(size, 0.0) == 1 && __enzyme_fwddiff(size, 0.0, 1.0) == 1);
    CHECK(__enzyme_autodiff(size, -2.0) == -1 && __enzyme_fwddiff(size, -2.0, 1.0) == -1);
    CHECK(__enzyme_autodiff(with_sign, 0.0) == -1 && __enzyme_fwddiff(with_sign, -0.0, 1.0) == 1);
    CHECK(__enzyme_autodiff(larger, 0.0) == 2 && __enzyme_fwddiff(larger, 0.0, 1.0) == 2);
    CHECK(__enzyme_autodiff(smaller, 0.0) == 3 && __enzyme_fwddiff(smaller, 0.0, 1.0) == 3);
    CHECK(__enzyme_autodiff(smaller, 1.0) == 2 && __enzyme_fwddiff(smaller, -1.0, 1.0) == 3);
    CHECK(__enzyme_autodiff(excess, 0.0) == 2 && __enzyme_fwddiff(excess, 0.0, 1.0) == 2);
    CHECK_EQUAL(__enzyme_autodiff(power_of_zero, 0.0, enzyme_const, 0.0), 0);
    CHECK_EQUAL(__enzyme_fwddiff(root_slope, 0.0, 1.0), 0);

    double v[2] = {0, 0}, d_v[2] = {0, 0};
    __enzyme_autodiff(norm_plus, v, d_v);
    CHECK(d_v[0] == 1 && d_v[1] == 0);
}
