// What stencil.cu, matmul.cu and reduce.cu compute, as plain loops.
#include <math.h>

void cpu_stencil(int n, float rate, const float *u, float *next) {
    for (int i = 0; i < n; i++) {
        float left = i > 0 ? u[i - 1] : 0, right = i + 1 < n ? u[i + 1] : 0;
        next[i] = u[i] + rate * expf(-u[i]) * (left - 2 * u[i] + right);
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
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += expf(scale * x[i]);
    *total += (float)sum;
}
