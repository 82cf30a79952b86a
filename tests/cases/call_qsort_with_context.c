/* qsort_r sorts indices by the values in its context, and values by their distance from it. lfind
 * gives a pointer into them. */
// absent: windows
// at: 0.3 0.7 -1.2
#define _GNU_SOURCE
#include <math.h>
#include <search.h>
#include <stdlib.h>

static int order(double a, double b) { return (a > b) - (a < b); }

static int by_value(const void *first, const void *second, void *context) {
    const double *values = context;
    return order(values[*(const int *)first], values[*(const int *)second]);
}

static int by_distance(const void *first, const void *second, void *context) {
    double centre = *(double *)context;
    return order(fabs(*(const double *)first - centre), fabs(*(const double *)second - centre));
}

static int is_not_above(const void *key, const void *item) {
    return *(const double *)item <= *(const double *)key;
}

double f(double *x) {
    int ranks[3] = {0, 1, 2};
    qsort_r(ranks, 3, sizeof *ranks, by_value, x);
    double squares[3] = {x[0] * x[0], x[1] * x[1], x[2] * x[2]}, centre = 2 * x[1];
    qsort_r(squares, 3, sizeof *squares, by_distance, &centre);
    size_t count = 3;
    const double *found = lfind(&x[0], squares + 1, &count, sizeof *squares, is_not_above);
    return x[ranks[0]] * x[ranks[1]] * squares[2] + *found * x[0];
}
