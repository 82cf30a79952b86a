/* A pure function that has a rule is no side effect, so its loop can be checkpointed. */
// flags: --checkpoint checkpoint_scalar_rule.c:20=2 --rule jvp:softplus=softplus_jvp
// unlike: split-vjp
// at: 0.3 0.4
#include <assert.h>
#include <math.h>

static double softplus(double t) {
    assert(t < 700);
    return log1p(exp(t));
}

double softplus_jvp(double t, double d_t, double *d_return) {
    *d_return = d_t / (1 + exp(-t));
    return softplus(t);
}

double f(const double *x) {
    double u = x[1];
    for (int t = 0; t < 9; t++)
        u = softplus(u) * x[0];
    return u;
}
