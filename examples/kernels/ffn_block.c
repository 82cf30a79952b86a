/* Squared error of k pre-norm feed-forward transformer blocks (GELU) on n tokens of width m. */
// size: n=64 m=48 k=2 x=k*(8*m*m+7*m) data=2*n*m
// small: n=19 m=9
#include <math.h>
#include <stdlib.h>
#include <string.h>

static void layer_norm(double *out, const double *in, const double *gain, const double *shift,
                       int rows, int width) {
    for (int r = 0; r < rows; r++) {
        const double *v = in + r * width;
        double mean = 0.0, var = 0.0;
        for (int c = 0; c < width; c++)
            mean += v[c];
        mean /= width;
        for (int c = 0; c < width; c++)
            var += (v[c] - mean) * (v[c] - mean);
        double scale = 1.0 / sqrt(var / width + 1e-5);
        for (int c = 0; c < width; c++)
            out[r * width + c] = (v[c] - mean) * scale * gain[c] + shift[c];
    }
}

/* out = in * weight / sqrt(n_in) + bias, with weight stored as n_in rows of n_out. */
static void linear(double *out, const double *in, const double *weight, const double *bias,
                   int rows, int n_in, int n_out) {
    const double scale = 1.0 / sqrt(n_in);
    for (int r = 0; r < rows; r++) {
        double *y = out + r * n_out;
        memcpy(y, bias, n_out * sizeof(double));
        for (int i = 0; i < n_in; i++) {
            double a = scale * in[r * n_in + i];
            for (int o = 0; o < n_out; o++)
                y[o] += a * weight[i * n_out + o];
        }
    }
}

static void gelu(double *v, int count) {
    for (int i = 0; i < count; i++) {
        double u = v[i];
        v[i] = 0.5 * u * (1.0 + tanh(0.7978845608028654 * (u + 0.044715 * u * u * u)));
    }
}

double objective(int n, int m, int k, const double *x, const double *data) {
    const int wide = 4 * m;
    double *stream = malloc(sizeof(double) * n * m);
    double *normed = malloc(sizeof(double) * n * m);
    double *hidden = malloc(sizeof(double) * n * wide);
    double *update = malloc(sizeof(double) * n * m);
    memcpy(stream, data, sizeof(double) * n * m);

    const double *p = x;
    for (int layer = 0; layer < k; layer++) {
        const double *gain = p, *shift = gain + m;
        const double *w_up = shift + m, *b_up = w_up + m * wide;
        const double *w_down = b_up + wide, *b_down = w_down + wide * m;
        p = b_down + m;

        layer_norm(normed, stream, gain, shift, n, m);
        linear(hidden, normed, w_up, b_up, n, m, wide);
        gelu(hidden, n * wide);
        linear(update, hidden, w_down, b_down, n, wide, m);
        for (int i = 0; i < n * m; i++)
            stream[i] += update[i];
    }

    const double *target = data + n * m;
    double loss = 0.0;
    for (int i = 0; i < n * m; i++)
        loss += (stream[i] - target[i]) * (stream[i] - target[i]);
    free(stream);
    free(normed);
    free(hidden);
    free(update);
    return loss / n;
}
