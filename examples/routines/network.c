/* Four layers of width m on the n samples in b: dense, layer norm, tanh. A layer's slice of a holds
 * its weights, biases and gains; its slice of c holds its sums and its outputs. */
// size: n=96 m=128 a=4*(m+2)*m b=n*m c=4*2*n*m
// small: n=11 m=19
#include <math.h>

typedef float real;

struct job {
    int n, m;
    real *a, *b, *c;
    real result;
};

enum { LAYERS = 4 };

static void dense(int n, int m, const real *weights, const real *bias, const real *in, real *out) {
    for (int s = 0; s < n; s++)
        for (int o = 0; o < m; o++) {
            real sum = bias[o];
            for (int i = 0; i < m; i++)
                sum += in[s * m + i] * weights[o * m + i];
            out[s * m + o] = sum;
        }
}

static void normalise(int m, const real *gain, const real *in, real *out) {
    real mean = 0, variance = 0;
    for (int i = 0; i < m; i++)
        mean += in[i];
    mean /= m;
    for (int i = 0; i < m; i++)
        variance += (in[i] - mean) * (in[i] - mean);
    real scale = 1 / sqrtf(variance / m + 1e-5f);
    for (int i = 0; i < m; i++)
        out[i] = tanhf((in[i] - mean) * scale * gain[i]);
}

void routine(struct job *job) {
    int n = job->n, m = job->m;
    const real *in = job->b;
    for (int layer = 0; layer < LAYERS; layer++) {
        const real *weights = job->a + layer * (m + 2) * m, *bias = weights + m * m;
        real *sums = job->c + layer * 2 * n * m, *out = sums + n * m;
        dense(n, m, weights, bias, in, sums);
        for (int s = 0; s < n; s++)
            normalise(m, bias + m, sums + s * m, out + s * m);
        in = out;
    }
    real energy = 0;
    for (int i = 0; i < n * m; i++)
        energy += in[i] * in[i];
    job->result = energy / n;
}
