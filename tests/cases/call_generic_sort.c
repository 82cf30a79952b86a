/* qsort is reached through void * for doubles and for pointers, and bsearch has an active key. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <math.h>
#include <stdlib.h>

static int by_value(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int by_target(const void *first, const void *second) {
    return by_value(*(double *const *)first, *(double *const *)second);
}

static int by_interval(const void *key, const void *item) {
    const double *ends = item;
    return *(const double *)key < ends[0] ? -1 : *(const double *)key >= ends[1];
}

static void sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *)) {
    qsort(items, count, size, compare);
}

double f(const double *x) {
    double sines[6], cosines[6], *pointers[6];
    for (int i = 0; i < 6; i++) {
        sines[i] = sin(x[i]);
        cosines[i] = cos(x[i]);
        pointers[i] = &cosines[i];
    }
    sort(sines, 6, sizeof *sines, by_value);
    sort(pointers, 6, sizeof *pointers, by_target);
    double key = x[0] * x[4];
    const double *below = bsearch(&key, sines, 5, sizeof *sines, by_interval);
    double sum = (key - below[0]) / (below[1] - below[0]);
    for (int i = 0; i < 6; i++)
        sum += sines[i] * *pointers[i] * i;
    return sum;
}
