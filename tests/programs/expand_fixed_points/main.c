// Enzyme's fixed-point loop, started at its solution, where no step has a derivative to give.
// adc: expand main.c -o expanded.c
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

extern int enzyme_dup, enzyme_const;
extern int enzyme_fp_state, enzyme_fp_reduction, enzyme_fp_max_iters, enzyme_checkpoint_region;
void __enzyme_fixed_point(void *step, ...);
double __enzyme_autodiff(void *function, ...);
double __enzyme_fwddiff(void *function, ...);

enum { N = 3 };

// The state is an argument, and the step also writes an output.
static int relax(int64_t i, double *u, const double *p, double *squares) {
    double next[N], change = 0;
    for (int k = 0; k < N; k++)
        next[k] = p[k] + 0.4 * sin(u[k] - u[(k + 1) % N]);
    for (int k = 0; k < N; k++) {
        change = fmax(change, fabs(next[k] - u[k]));
        squares[k] = next[k] * u[k];
        u[k] = next[k];
    }
    return change > 1e-15 && i < 1000;
}

static double by_argument(double a, double *u) {
    double p[N] = {a, a * a, 1}, squares[N];
    __enzyme_fixed_point((void *)relax, enzyme_fp_state, u, N * sizeof *u, enzyme_fp_reduction,
                         1e-20, enzyme_checkpoint_region, p, sizeof p, u, p, squares);
    p[0] = 0;
    return u[0] * u[1] + squares[2];
}

// The state is two members behind a void pointer, and a table gives the subscripts.
typedef struct {
    double rate, *x, y[1];
    const int *order;
    double change;
} Pair;

static bool alternate(int64_t i, void *data) {
    Pair *pair = data;
    double old = pair->y[0];
    for (int k = 0; k < 2; k++)
        pair->x[pair->order[k]] = cos(pair->rate * pair->y[0] + k) / 2;
    pair->y[0] = pair->x[0] + pair->x[1] / 2;
    pair->change = fabs(pair->y[0] - old);
    return pair->change > 1e-15 || i < 1;
}

static double by_members(double a, double *u) {
    static const int order[] = {1, 0};
    Pair pair = {a, u, {u[2]}, order, 0};
    __enzyme_fixed_point((void *)alternate, enzyme_fp_state, u, 2 * sizeof(double), enzyme_fp_state,
                         pair.y, sizeof pair.y, enzyme_fp_max_iters, (int64_t)50, &pair);
    u[2] = pair.y[0];
    return u[0] * u[2];
}

// The state is a global.
static double root = 1;

static int heron(int64_t i, double square) {
    double old = root;
    root = (root + square / root) / 2;
    return fabs(root - old) > 1e-15 && i < 100;
}

static double by_global(double a) {
    __enzyme_fixed_point((void *)heron, enzyme_fp_state, &root, sizeof root, a);
    return root;
}

static double slope(double a) { return __enzyme_autodiff((void *)by_global, a); }
static double curvature(double a) { return __enzyme_fwddiff((void *)slope, a, 1.0); }

static int failures;

static void expect(const char *what, double found, double wanted, double tolerance) {
    if (fabs(found - wanted) <= tolerance)
        return;
    printf("%s is %.12g, not %.12g\n", what, found, wanted);
    failures++;
}

// It leaves the solution in u.
static double by_differences(double (*function)(double, double *), double a, double *u) {
    double above = function(a + 1e-5, u), below = function(a - 1e-5, u);
    function(a, u);
    return (above - below) / 2e-5;
}

int main(void) {
    double u[N] = {0}, d_u[N] = {0}, v_u[N] = {1, 2, 3};
    double wanted = by_differences(by_argument, 0.7, u);
    expect("a gradient", __enzyme_autodiff((void *)by_argument, 0.7, enzyme_dup, u, d_u), wanted,
           1e-8);
    expect("the guess's adjoint", fabs(d_u[0]) + fabs(d_u[1]) + fabs(d_u[2]), 0, 0);
    expect("a tangent", __enzyme_fwddiff((void *)by_argument, 0.7, 1.0, enzyme_dup, u, v_u), wanted,
           1e-8);
    wanted = by_differences(by_members, 0.7, u);
    expect("a gradient by members", __enzyme_autodiff((void *)by_members, 0.7, enzyme_dup, u, d_u),
           wanted, 1e-8);
    expect("a root", by_global(4), 2, 0);
    expect("its slope", slope(4), 1.0 / 4, 1e-15);
    expect("its curvature", curvature(4), -1.0 / 32, 1e-15);
    return failures;
}
