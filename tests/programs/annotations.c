// Annotations need no -I for adc, and a rule that only they name raises no warning.
// adc: grad annotations.c -o grad.c
// adc: grad annotations.c -f clipped --const clip --name clipped_as_constant -o constant.c
#include "check.h"

#include <adc/annotate.h>

ADC_CONST double scale;

static double clip(double x) { return x > 1 ? 1 : x; }

ADC_VJP_OF(clip) static double straight_through(double x, double *d_x, double d_return) {
    *d_x += d_return;
    return clip(x);
}

ADC_JVP_OF(clip) static double clip_jvp(double x, double d_x, double *d_return) {
    *d_return = d_x;
    return clip(x);
}

ADC_JVP_OF(sqrt) static double safe_sqrt(double x, double d_x, double *d_return) {
    *d_return = x > 0 ? d_x / (2 * sqrt(x)) : 0;
    return sqrt(x);
}

ADC_LIKE(sin) static double small_sine(double x) { return x; }
static double step(double x) { return x > 0; }
ADC_MODEL_OF(step) static double ramp(double x) { return 3 * x + step(x); }
ADC_CONST static double frozen(double x) { return x * x; }

double clipped(double x) { return clip(x) * x; }
double root(double x) { return sqrt(x); }
double alike(double x) { return small_sine(x) + step(x); }

double constants(double x) {
    scale = x;
    return (scale + frozen(x)) * x;
}

double clipped_grad(double x, double *d_x), clipped_as_constant(double x, double *d_x);
double root_grad(double x, double *d_x), alike_grad(double x, double *d_x);
double constants_grad(double x, double *d_x);

static void check_at(double (*gradient)(double, double *), double x, double value, double slope) {
    double d_x = 0;
    CHECK_EQUAL(gradient(x, &d_x), value);
    CHECK_CLOSE(d_x, slope);
}

int main(void) {
    check_at(clipped_grad, 3, 3, 4);
    check_at(clipped_as_constant, 3, 3, 1);
    check_at(root_grad, 0, 0, 0);
    check_at(root_grad, 4, 2, 0.25);
    check_at(alike_grad, 2, 3, cos(2) + 3);
    check_at(constants_grad, 3, 36, 12);
    return 0;
}
