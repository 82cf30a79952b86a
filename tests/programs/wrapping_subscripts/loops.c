// Loops whose unsigned strides, offsets or bounds may stand for negative numbers.
#include <stddef.h>

void backward_rows(int n, int m, unsigned ld, const double *restrict x, double *restrict y) {
    int stride = (int)ld;
    for (int i = 0; i < n; i++)
        for (int j = 0; j < m; j++)
            y[30 + i * stride + j] = x[i + j] * x[i + j];
}

void shifted(unsigned n, unsigned shift, const double *restrict x, double *restrict y) {
    for (unsigned i = 0; i < n; i++)
        y[i + n + shift] = y[i] * x[i];
}

void late_start(size_t n, size_t m, const double *restrict x, double *restrict y) {
    for (size_t i = 0; i < n; i++)
        for (size_t j = i - 1; j < m; j++)
            y[i * m + j] = x[i + j] * x[i + j];
}
