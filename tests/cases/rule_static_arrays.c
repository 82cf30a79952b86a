/* A static rule in a loop, for a function whose input and output are overwritten in each round. */
// at: 0.5 1.25 -0.75
// flags: --rule vjp:apply=apply_vjp
// unlike: jvp wide-jvp hvp split-jvp
#include <math.h>

static const double gains[3] = {1, 2, 3};

static void apply(const double *gain, const double *in, double *out, double shift) {
    for (int i = 0; i < 3; i++)
        out[i] = gain[i] * sin(in[i] + shift);
}

static void apply_vjp(const double *gain, double *d_gain, const double *in, double *d_in,
                      double *out, double *d_out, double shift, double *d_shift) {
    apply(gain, in, out, shift);
    for (int i = 0; i < 3; i++) {
        d_gain[i] += sin(in[i] + shift) * d_out[i];
        d_in[i] += gain[i] * cos(in[i] + shift) * d_out[i];
        *d_shift += gain[i] * cos(in[i] + shift) * d_out[i];
        d_out[i] = 0;
    }
}

double f(double *x) {
    double state[3] = {x[0], x[1], x[2]}, next[3];
    for (int round = 0; round < 3; round++) {
        apply(gains, state, next, x[round]);
        for (int i = 0; i < 3; i++)
            state[i] += next[i] * next[2 - i];
    }
    return state[0] * state[1] + state[2];
}
