/* Rules whose shadows adc cannot follow are run once for each direction, on an array that their
 * function overwrites. */
// at: 0.5 1.25 -0.75
// flags: --rule vjp:mix=mix_vjp --rule jvp:mix=mix_jvp --rule split:damp=damp --rule jvp:damp=damp_jvp --size x[3]
#include <math.h>
#include <stdlib.h>
#include <string.h>

void mix(int n, const double *x, double *y, double s) {
    for (int i = 0; i < n; i++)
        y[i] = s * sin(y[i]) * x[i];
}

void mix_jvp(int n, const double *x, const double *d_x, double *y, double *d_y, double s,
             double d_s) {
    double along_x[n], along_y[n];
    memcpy(along_x, d_x, n * sizeof *x);
    for (int i = 0; i < n; i++)
        along_y[i] = s * cos(y[i]) * d_y[i] * x[i] + sin(y[i]) * (s * along_x[i] + d_s * x[i]);
    memcpy(d_y, along_y, n * sizeof *y);
    mix(n, x, y, s);
}

void mix_vjp(int n, const double *x, double *d_x, double *y, double *d_y, double s, double *d_s) {
    double seed[n];
    memcpy(seed, d_y, n * sizeof *y);
    for (int i = 0; i < n; i++) {
        d_y[i] = s * cos(y[i]) * x[i] * seed[i];
        d_x[i] += s * sin(y[i]) * seed[i];
        *d_s += sin(y[i]) * x[i] * seed[i];
    }
    mix(n, x, y, s);
}

double damp(double *y) { return y[0] *= y[1]; }

typedef struct {
    double first, second, *shadow;
} Damping;

double damp_forward(double *y, double *d_y, Damping **tape) {
    *tape = malloc(sizeof **tape);
    **tape = (Damping){y[0], y[1], d_y};
    return y[0] *= y[1];
}

void damp_reverse(Damping *tape, double d_return) {
    double seed = tape->shadow[0] + d_return;
    tape->shadow[0] = seed * tape->second;
    tape->shadow[1] += seed * tape->first;
}

void damp_free(Damping *tape) { free(tape); }

double damp_jvp(double *y, double *d_y, double *d_return) {
    *d_return = d_y[0] = d_y[0] * y[1] + y[0] * d_y[1];
    return damp(y);
}

double f(const double *x) {
    double y[4] = {x[2], x[0], x[1], 2}, sum = 0;
    for (int round = 0; round < 2; round++) {
        mix(3, x, y + round, y[3]);
        mix(2, y, y + 2, x[1]);
        mix(2, y, y, 1.5);
        sum += damp(y + 1);
    }
    return sum + y[0] * y[1] + y[2] * y[3];
}
