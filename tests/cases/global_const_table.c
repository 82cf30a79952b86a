/* Constant tables are searched and interpolated at an active position. */
// at: 0.5 1.25
// at: 2.7 0.1
// at: 7.0 -0.6
#include <math.h>

static const struct {
    double knot, value;
} profile[] = {{0.0, 1.0}, {1.0, 0.7}, {2.0, 0.9}, {4.0, 0.2}};

static const double correction[2][3] = {{1.0, 0.1, -0.02}, {0.9, 0.2, 0.05}};

double f(const double *x) {
    const int last = sizeof profile / sizeof profile[0] - 1;
    int i = 0;
    while (i + 1 < last && x[0] > profile[i + 1].knot)
        i++;
    double t = (x[0] - profile[i].knot) / (profile[i + 1].knot - profile[i].knot);
    double value = (1.0 - t) * profile[i].value + t * profile[i + 1].value;
    const double *c = correction[x[1] > 1.0];
    return exp(value) * (c[0] + x[1] * (c[1] + x[1] * c[2]));
}
