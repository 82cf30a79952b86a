/* Each of these would take quadratic time, or worse, by some way of uniting sets. */
#include <math.h>

void two_sums(int n, const double *x, double *y) {
    double mean = 0, total = 0;
    for (int i = 0; i < n; i++) {
        mean += (x[i] - mean) / (i + 1);
        total += mean + x[i] * x[i];
    }
    y[0] = mean;
    y[1] = total;
}

void trajectory(int n, const double *x, double *y) {
    double a = x[0], b = x[1];
    for (int i = 0; i < n; i++) {
        a += x[2] * b;
        b -= a * b;
        y[i] = a * b;
    }
}

void early_return(int n, const double *x, double *y) {
    for (int i = 1; i < n; i++) {
        if (x[i] <= 0)
            return;
        y[i] = x[i] * log(x[i - 1]);
    }
}
