/* A stored root of zero is read under a condition, by functions that are flat at zero. */
// or: nan
// at: 0 0 3
// expect: -0.5 1 0
#include <math.h>

double f(const double *x) {
    int n = (int)(x[2] + 0.5);
    double first[4], second[4], sum = 0;
    for (int i = 0; i < n; i++) {
        first[i] = sqrt(x[0] + i);
        second[i] = sqrt(x[1] + i);
    }
    for (int i = 0; i < n; i++) {
        if (first[i] < 0.5)
            sum += cos(first[i]);
        if (second[i] < 0.5)
            sum += second[i] * second[i];
    }
    return sum;
}
