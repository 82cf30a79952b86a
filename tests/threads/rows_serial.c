// What the kernels of rows.cu compute, for the CPU.
#include <math.h>

enum { ROWS = 3, WEIGHTS = 100, BIASES = 200 };

void softmax(int n, double a, const double *x, double *y) {
    for (int row = 0; row < ROWS; row++) {
        double sum = 0;
        for (int i = 0; i < n; i++)
            sum += exp(a * x[row * n + i]);
        for (int i = 0; i < n; i++)
            y[row * n + i] = exp(a * x[row * n + i]) / sum;
    }
}

void layer_norm(int n, double a, const double *x, double *y) {
    for (int row = 0; row < ROWS; row++) {
        double mean = 0, variance = 0;
        for (int i = 0; i < n; i++)
            mean += x[row * n + i] / n;
        for (int i = 0; i < n; i++)
            variance += (x[row * n + i] - mean) * (x[row * n + i] - mean) / n;
        for (int i = 0; i < n; i++)
            y[row * n + i] =
                (x[row * n + i] - mean) / sqrt(variance + a) * x[WEIGHTS + i] + x[BIASES + i];
    }
}
