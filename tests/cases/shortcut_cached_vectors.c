/* Callbacks of an optimiser that compute again only when the point has changed. Each cache starts
 * out holding the origin. */
// at: 0 0 0
// at: 0.5 0.25 2
#include <math.h>
#include <string.h>

double first_point[3], first_sum = 3;
double second_point[3], second_terms[3] = {1, 1, 1};

struct {
    double point[3], gradient[2];
} third = {.gradient = {3, 6}};

static double by_break(int n, const double *x) {
    int same = 1;
    for (int i = 0; i < n; i++)
        if (x[i] != first_point[i]) {
            same = 0;
            break;
        }
    if (!same) {
        memcpy(first_point, x, n * sizeof *x);
        first_sum = 0;
        for (int i = 0; i < n; i++)
            first_sum += exp(x[i]);
    }
    return first_sum;
}

static double by_flag(int n, const double *x) {
    int changed = 0;
    for (int i = 0; i < n; i++)
        if (x[i] != second_point[i]) {
            second_point[i] = x[i];
            changed = 1;
        }
    if (changed)
        for (int i = 0; i < n; i++)
            second_terms[i] = 1 + sin(x[i]);
    return second_terms[0] * second_terms[1] * second_terms[2];
}

static double by_bytes(int n, const double *x) {
    if (memcmp(x, third.point, n * sizeof *x) != 0) {
        memcpy(third.point, x, n * sizeof *x);
        for (int k = 0; k < n - 1; k++) {
            third.gradient[k] = 0;
            for (int i = 0; i < n; i++)
                third.gradient[k] += (k + 1) * exp(third.point[i]);
        }
    }
    return third.gradient[0] * third.gradient[1];
}

int length = 3;

double f(const double *x) { return by_break(length, x) + by_flag(length, x) + by_bytes(length, x); }
