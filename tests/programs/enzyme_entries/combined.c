// __enzyme_autodiff and __enzyme_fwddiff in one direction.
#include "check.h"
#include "enzyme.h"

float my__enzyme_autodiff_f(void *, float);
double *__enzyme_fwddiff_pointer(void *, ...);
unsigned __enzyme_iter(unsigned, unsigned);
double __enzyme_call_inactive(void *, ...), __enzyme_ignore_derivatives(double);
void __enzyme_double(void *, ...), __enzyme_float(void *), __enzyme_integer(void *, ...);
void __enzyme_pointer(void *, ...);

static double f(double x, double y) { return x * x * y; }
static double cube(double x) { return x * x * x; }
static float scaled(float x) { return 3 * x * x; }
static double repeated(double x, char count, long offset) { return count * x * x + offset; }

static void check_scalars(void) {
    struct three all = __enzyme_autodiff3(f, enzyme_primal_return, 3.0, 2.0);
    CHECK(all.a == 18 && all.b == 12 && all.c == 9);
    CHECK_EQUAL(__enzyme_autodiff(f, 3.0, 2.0), 12);
    CHECK_EQUAL(__enzyme_autodiff(f, enzyme_const, 3.0, &enzyme_out, 2.0), 9);
    CHECK_EQUAL(__enzyme_autodiff(f, enzyme_active_return, 3.0, (enzyme_const), 2.0), 12);
    CHECK_EQUAL(__enzyme_fwddiff(f, 3.0, 1.0, enzyme_dup, 2.0, 10.0), 102);
    Two both = __enzyme_fwddiff2(f, enzyme_primal_return, enzyme_const, 3.0, 2.0, 1.0);
    CHECK(both.a == 18 && both.b == 9);
    CHECK_EQUAL(my__enzyme_autodiff_f(scaled, 2.0f), 12);
    CHECK_EQUAL(__enzyme_autodiff(scaled, 2.0f), 12);
    CHECK_EQUAL(__enzyme_autodiff(repeated, 2, (char)3, 1), 12);
    CHECK_EQUAL(__enzyme_autodiff(sin, 0.0), 1);
}

static double dot(const double *x, const double *y, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static double square_into(const double *x, double *y) { return *y = *x * *x; }
static double pick(const double *x, const int *which) { return x[*which] * x[*which]; }
static double *second(double *x) { return x + 1; }

static void check_pointers(void) {
    double x[] = {1, 2}, y[] = {3, 4}, dx[] = {0, 0}, dy[] = {0, 0};
    __enzyme_autodiff(dot, x, dx, enzyme_const, y, 2);
    CHECK(dx[0] == 3 && dx[1] == 4);
    __enzyme_autodiff(dot, enzyme_runtime_activity, x, x, y, dy, 2);
    CHECK(dy[1] == 2 && x[0] == 1);
    __enzyme_autodiff(dot, x, y, enzyme_const, 2, enzyme_interleave, dx, dy);
    CHECK(dx[1] == 8 && dy[1] == 4);

    double in = 3, d_in = 0, out = 0, d_out = 10;
    __enzyme_autodiff(square_into, enzyme_const_return, &in, &d_in, enzyme_dupnoneed, &out, &d_out);
    CHECK(d_in == 60 && d_out == 0);

    int which = 1;
    dx[1] = 0;
    __enzyme_autodiff(pick, x, dx, &which);
    __enzyme_autodiff(pick, x, dx, &which, &which);
    CHECK(dx[1] == 8 && which == 1);
    CHECK(__enzyme_fwddiff_pointer(second, enzyme_dup_return, x, dx) == dx + 1);
}

struct span {
    double *values;
    int count;
};

static double area(Two sides) { return sides.a * sides.b; }
static double norm(struct span s) { return dot(s.values, s.values, s.count); }
static Two powers(double x) { return (Two){x * x, x * x * x}; }

static void check_structs(void) {
    Two sides = {2, 5}, slopes = __enzyme_autodiff2(area, sides);
    CHECK(slopes.a == 5 && slopes.b == 2);
    CHECK_EQUAL(__enzyme_autodiff2(area, enzyme_byref, sizeof sides, &sides).b, 2);
    CHECK_EQUAL(__enzyme_fwddiff(area, sides, (Two){1, 10}), 25);
    double x[] = {1, 2}, dx[] = {0, 0};
    __enzyme_autodiff(norm, (struct span){x, 2}, (struct span){dx, 0});
    CHECK_EQUAL(dx[1], 4);
    CHECK_EQUAL(__enzyme_autodiff(powers, 2.0), 16);
    CHECK_EQUAL(__enzyme_fwddiff2(powers, 2.0, 1.0).b, 12);

    struct local {
        double dx, dy;
    } __enzyme_autodiff_local(void *, ...);
    struct local gradient = __enzyme_autodiff_local(f, 3.0, 2.0);
    CHECK_EQUAL(gradient.dy, 9);
}

static double apply(double (*function)(double), double x) { return function(function(x)); }
static double log_plus(double x, double y) { return log(x) + y; }

static void check_targets(void) {
    for (int i = 0; i < 2; i++)
        CHECK_EQUAL(__enzyme_autodiff(i ? cube : sin, 2.0), i ? 12 : cos(2.0));
    double (*chosen)(double) = cube;
    CHECK_EQUAL(__enzyme_autodiff(chosen, 2.0), 12);
    CHECK_EQUAL(__enzyme_autodiff(apply, enzyme_const, cube, 1.0), 9);
    CHECK_EQUAL(__enzyme_fwddiff(log_plus, enzyme_strong_zero, 0.0, 0.0, 1.0, 1.0), 1);
}

static double slope(double x) { return __enzyme_autodiff(cube, x); }
static double curvature(double x) { return __enzyme_fwddiff(slope, x, 1.0); }
static void norm_gradient(double *x, double *dx) { __enzyme_autodiff(dot, x, dx, x, dx, 2); }

static double series(double x) {
    double sum = 0, term = 1;
    for (unsigned i = 0; i < __enzyme_iter(3, 1); i++) {
        sum += term;
        term *= x / (i + 1);
    }
    return sum;
}

static double series_slope(double x) { return __enzyme_autodiff(series, x); }

static double hinted(double x) {
    int count = 2;
    float narrow = 0;
    double *address = &x;
    __enzyme_double(&x, sizeof x), __enzyme_float(&narrow), __enzyme_integer(&count);
    __enzyme_pointer(&address);
    return count * x * __enzyme_call_inactive(cube, x) * __enzyme_ignore_derivatives(x);
}

static void check_nesting(void) {
    CHECK_EQUAL(curvature(2), 12);
    CHECK_EQUAL(__enzyme_autodiff(curvature, 2.0), 6);
    CHECK_EQUAL(__enzyme_autodiff(cube, __enzyme_autodiff(cube, 1.0)), 27);
    double x[] = {1, 2}, v[] = {1, 10}, dx[] = {0, 0}, product[] = {0, 0};
    __enzyme_fwddiff(norm_gradient, x, v, dx, product);
    CHECK(dx[1] == 4 && product[1] == 20);
    CHECK_EQUAL(series(2), 5);
    CHECK_CLOSE(series_slope(2), 5);
    CHECK_CLOSE(__enzyme_fwddiff(series_slope, 2.0, 1.0), 5);
    CHECK_EQUAL(__enzyme_autodiff(hinted, 2.0), 32);
}

void check_combined(void) {
    check_scalars();
    check_pointers();
    check_structs();
    check_targets();
    check_nesting();
}
