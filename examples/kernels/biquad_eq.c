/* Error of an equaliser of m peaking biquads on n samples in blocks of k; x holds its knobs. */
// size: n=49152 m=8 k=256 x=3*m data=2*n
// small: n=300 m=3 k=37
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double b0, b1, b2, a1, a2;
    double z1, z2;
} biquad;

static void biquad_peaking(biquad *f, double omega, double q, double gain_db) {
    double amp = pow(10.0, gain_db / 40.0);
    double alpha = sin(omega) / (2.0 * q);
    double a0 = 1.0 + alpha / amp;
    f->b0 = (1.0 + alpha * amp) / a0;
    f->b1 = f->a1 = -2.0 * cos(omega) / a0;
    f->b2 = (1.0 - alpha * amp) / a0;
    f->a2 = (1.0 - alpha / amp) / a0;
    f->z1 = f->z2 = 0.0;
}

/* Transposed direct form II, in place. */
static void biquad_process(biquad *f, double *buf, size_t frames) {
    double z1 = f->z1, z2 = f->z2;
    while (frames--) {
        double in = *buf;
        double out = f->b0 * in + z1;
        z1 = f->b1 * in - f->a1 * out + z2;
        z2 = f->b2 * in - f->a2 * out;
        *buf++ = out;
    }
    f->z1 = z1;
    f->z2 = z2;
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const double *input = data, *wanted = data + n;
    biquad *bands = malloc(m * sizeof *bands);
    double *block = malloc(k * sizeof *block);
    for (int b = 0; b < m; b++) {
        const double *knob = x + 3 * b;
        double omega = 0.02 * pow(100.0, (b + 0.5 + 0.3 * knob[0]) / m);
        biquad_peaking(&bands[b], omega, 1.5 + 0.5 * knob[1], 6.0 * knob[2]);
    }

    double energy = 0.0;
    for (int pos = 0; pos < n; pos += k) {
        size_t frames = n - pos < k ? n - pos : k;
        memcpy(block, input + pos, frames * sizeof *block);
        for (int b = 0; b < m; b++)
            biquad_process(&bands[b], block, frames);
        for (size_t i = 0; i < frames; i++) {
            double e = block[i] - wanted[pos + i];
            energy += e * e;
        }
    }
    free(block);
    free(bands);
    return energy / n;
}
