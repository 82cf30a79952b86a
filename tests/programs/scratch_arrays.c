// Work arrays get shadows of the size that an option, an annotation or a declaration gives.
// adc: grad scratch_arrays.c -f sized --scratch w --size 'w[larger(p.n, 1) * COPIES]' -o a.c
// adc: grad scratch_arrays.c -f bounded -f rows -f fixed -f named --scratch w -o b.c
// adc: grad scratch_arrays.c -f annotated -o c.c
// adc: grad scratch_arrays.c -f annotated --wrt x --out w --name with_shadow -o d.c
#include "check.h"

#include <adc/annotate.h>

enum { TWICE = 2 };
#define COPIES TWICE

typedef struct {
    int n;
} Problem;

typedef struct {
    double total;
} Result;

static int larger(int a, int b) { return a > b ? a : b; }

static double squares(int n, const double *x, double *w) {
    double total = 0;
    for (int i = 0; i < n; i++)
        w[i] = x[i] * x[i];
    for (int i = 0; i < n; i++)
        total += w[i] * w[n - 1 - i];
    return total;
}

Result sized(Problem p, const double *x, double *w) {
    return (Result){squares(p.n, x, w + larger(p.n, 1))};
}

double bounded(int n, const double *x, double w[restrict static n]) { return squares(n, x, w); }
double rows(int n, const double *x, double w[3][n]) { return squares(n, x, w[2]); }
double fixed(const double *x, double w[2][2]) { return squares(2, x, w[1]); }
double named(const double *x, double w[COPIES]) { return squares(2, x, w); }

ADC_SCRATCH(w) ADC_SIZE(w, n - 1) double annotated(size_t n, const double *x, double *w);
double annotated(size_t n, const double *x, double *w) { return squares((int)n - 1, x, w); }

Result sized_grad(Problem p, const double *x, double *d_x, double *w);
double bounded_grad(int n, const double *x, double *d_x, double *w);
double rows_grad(int n, const double *x, double *d_x, double w[3][n]);
double fixed_grad(const double *x, double *d_x, double w[2][2]);
double named_grad(const double *x, double *d_x, double *w);
double annotated_grad(size_t n, const double *x, double *d_x, double *w);
double with_shadow(size_t n, const double *x, double *d_x, double *w, double *d_w);

static void check_gradient(double value, double *d_x) {
    CHECK_EQUAL(value, 72);
    CHECK_EQUAL(d_x[0], 72);
    CHECK_EQUAL(d_x[1], 48);
    d_x[0] = d_x[1] = 0;
}

int main(void) {
    const double x[] = {2, 3};
    double d_x[2] = {0}, w[4], d_w[2] = {0}, grid[3][2];
    check_gradient(sized_grad((Problem){2}, x, d_x, w).total, d_x);
    check_gradient(bounded_grad(2, x, d_x, w), d_x);
    check_gradient(rows_grad(2, x, d_x, grid), d_x);
    check_gradient(fixed_grad(x, d_x, grid), d_x);
    check_gradient(named_grad(x, d_x, w), d_x);
    check_gradient(annotated_grad(3, x, d_x, w), d_x);
    check_gradient(with_shadow(3, x, d_x, w, d_w), d_x);
    CHECK_EQUAL(annotated_grad(0, x, d_x, w), 0); // The length is negative.
    return 0;
}
