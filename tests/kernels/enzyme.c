// enzyme.c: has Enzyme write objective_grad. The kernel is forced in ahead of this file, as Enzyme
// must see its body.
#include "problem.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): Enzyme's name.
double __enzyme_autodiff(void (*function)(void), ...);
extern int enzyme_const, enzyme_dup, enzyme_primal_return;

// A wrapper that stored the value would have Enzyme split the kernel's sweeps, which costs it more.
double objective_grad(int n, int m, int k, const double *x, double *d_x, const double *data) {
    return __enzyme_autodiff((void (*)(void))objective, enzyme_primal_return, enzyme_const, n,
                             enzyme_const, m, enzyme_const, k, enzyme_dup, x, d_x, enzyme_const,
                             data);
}
