// What the kernels of this folder compute, as plain loops. A scalar is widened to a double, so that
// its derivative is added up in one.
#include <math.h>
#include <stddef.h>

void cpu_stencil(int n, float rate, const float *u, float *next) {
    double wide_rate = rate;
    for (int i = 0; i < n; i++) {
        float left = i > 0 ? u[i - 1] : 0, right = i + 1 < n ? u[i + 1] : 0;
        next[i] = (float)(u[i] + wide_rate * expf(-u[i]) * (left - 2 * u[i] + right));
    }
}

void cpu_matmul(int n, const float *a, const float *b, float *c) {
    for (int row = 0; row < n; row++) {
        for (int column = 0; column < n; column++) {
            float sum = 0;
            for (int k = 0; k < n; k++)
                sum += a[row * n + k] * b[k * n + column];
            c[row * n + column] = sum;
        }
    }
}

void cpu_reduce(int n, float scale, const float *x, float *total) {
    double sum = 0, wide_scale = scale;
    for (int i = 0; i < n; i++)
        sum += exp(wide_scale * x[i]);
    *total += (float)sum;
}

void cpu_softmax(int rows, int columns, const float *x, float *y) {
    for (int row = 0; row < rows; row++) {
        double sum = 0;
        for (int i = 0; i < columns; i++)
            sum += expf(x[row * columns + i]);
        for (int i = 0; i < columns; i++)
            y[row * columns + i] = (float)(expf(x[row * columns + i]) / sum);
    }
}

void cpu_layer_norm(int rows, int columns, const float *x, const float *weight, const float *bias,
                    float *y) {
    for (int row = 0; row < rows; row++) {
        const float *own = &x[(size_t)row * columns];
        double mean = 0, variance = 0;
        for (int i = 0; i < columns; i++)
            mean += (double)own[i] / columns;
        for (int i = 0; i < columns; i++)
            variance += (own[i] - mean) * (own[i] - mean) / columns;
        for (int i = 0; i < columns; i++)
            y[row * columns + i] =
                (float)((own[i] - mean) / sqrt(variance + 1e-5) * weight[i] + bias[i]);
    }
}
