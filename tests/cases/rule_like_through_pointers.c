/* A likeness holds for calls that the optimiser makes direct, and for libm's own functions. */
// at: 0.5 1.25
// expect: 5.5 2
// flags: --rule like:exp=twice,like:rough=thrice,jvp:pow=pow_jvp
#include <math.h>

static double twice(double x) { return 2 * x; }
static double rough(double x) { return floor(x); }
static double thrice(double x) { return 3 * x + rough(x); }
static double (*const hook)(double) = rough;

static double pow_jvp(double a, double d_a, double b, double d_b, double *d_return) {
    *d_return = d_a / 2 + 2 * d_b;
    return pow(a, b);
}

static double apply(double (*g)(double), double x) { return g(x); }

double f(double *x) { return apply(exp, x[0]) + hook(x[0]) + pow(x[0], x[1]); }
