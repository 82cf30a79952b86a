// Plain loops for --parallel. Some must stay on one thread, and all keep the function's own bits.
#include "threads.h"

#include <math.h>

ENTRY(map_and_sum) {
    double total = 0;
    for (int i = 0; i < n; i++) {
        y[i] = exp(x[i]) * x[0];
        total += sin(y[i]);
    }
    return total * total;
}

ENTRY(smooth) {
    for (int i = 1; i < n - 1; i++)
        y[i] = tanh(x[i - 1] * x[i + 1]) + x[i];
    return 0;
}

ENTRY(rows) {
    int width = n / 50;
    for (int i = 0; i < 50; i++)
        for (int j = 0; j < width; j++)
            y[i * width + j] *= cos(x[j] * x[i]);
    return 0;
}

ENTRY(scratch) {
    double powers[40];
    for (int i = 0; i < n; i++) {
        powers[0] = x[i];
        for (int k = 1; k < 40; k++)
            powers[k] = sin(powers[k - 1]);
        y[i] = powers[39] * powers[7];
    }
    return 0;
}

ENTRY(recurrence) {
    for (int i = 1; i < n; i++)
        y[i] = sin(y[i - 1]) + x[i];
    return y[n - 1];
}

static void shift(int n, const double *from, double *to) {
    for (int i = 0; i < n; i++)
        to[i] = sin(from[i]);
}

ENTRY(overlapping) {
    shift(n, y, y + 1 + (x[0] > 0));
    return 0;
}

ENTRY(overlapping_rows) {
    int width = n / 50, stride = width - (x[0] > 0);
    for (int i = 0; i < 50; i++)
        for (int j = 0; j < width; j++)
            y[i * stride + j] = sin(y[i * stride + j] + x[j]);
    return 0;
}
