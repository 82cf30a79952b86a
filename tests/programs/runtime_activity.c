// With --runtime-activity, a pointer that is its own shadow is constant and is left as it was.
// adc: grad runtime_activity.c -f mix --runtime-activity -o mix_grad.c
#include "check.h"

#include <string.h>

static double dot(int n, const double *a, const double *b) {
    return n ? *a * *b + dot(n - 1, a + 1, b + 1) : 0;
}

double mix(int n, const double *a, const double *b, double *y) {
    double copy[2];
    memcpy(copy, a, sizeof copy);
    for (int i = 0; i < n; i++)
        y[i] = copy[i] * b[i];
    return dot(n, a, b);
}

double mix_grad(int n, const double *a, double *d_a, const double *b, double *d_b, double *y,
                double *d_y);

int main(void) {
    for (int constant = 0; constant < 8; constant++) {
        double a[] = {1, 2}, b[] = {3, 4}, y[2], d_a[2] = {0}, d_b[2] = {0}, d_y[] = {1, 1};
        CHECK_EQUAL(mix_grad(2, a, constant & 1 ? a : d_a, b, constant & 2 ? b : d_b, y,
                             constant & 4 ? y : d_y),
                    11);
        int paths = constant & 4 ? 1 : 2;
        CHECK(a[0] == 1 && a[1] == 2 && b[0] == 3 && b[1] == 4 && y[0] == 3 && y[1] == 8);
        CHECK_EQUAL(d_a[1], constant & 1 ? 0 : 4 * paths);
        CHECK_EQUAL(d_b[1], constant & 2 ? 0 : 2 * paths);
    }
    return 0;
}
