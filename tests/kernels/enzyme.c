// enzyme.c: has Enzyme write objective_grad. The kernel is forced in ahead of this file, as Enzyme
// must see its body.
#include "problem.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): Enzyme's name.
void __enzyme_autodiff(void (*function)(void), ...);
extern int enzyme_const, enzyme_dup;

static void store_objective(int n, int m, int k, const double *x, const double *data,
                            double *value) {
    *value = objective(n, m, k, x, data);
}

double objective_grad(int n, int m, int k, const double *x, double *d_x, const double *data) {
    double value = 0, d_value = 1;
    __enzyme_autodiff((void (*)(void))store_objective, enzyme_const, n, enzyme_const, m,
                      enzyme_const, k, enzyme_dup, x, d_x, enzyme_const, data, enzyme_dup, &value,
                      &d_value);
    return value;
}
