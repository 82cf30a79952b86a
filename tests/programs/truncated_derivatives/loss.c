#include <math.h>

double loss(int n, const double *w) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += w[i] * w[i] * w[i];
    return sum;
}

double wave(double x) { return sin(x) / x; }
