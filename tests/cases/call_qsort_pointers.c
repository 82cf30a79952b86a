/* Sorted records hold a float and point at another. */
// at: 0.9 0.2 0.5 1.4
#include <stdlib.h>

struct road {
    int lanes;
    double length;
    const double *toll;
};

static int by_length(const void *first, const void *second) {
    const struct road *p = first, *q = second;
    return (p->length > q->length) - (p->length < q->length);
}

double f(const double *x) {
    struct road *roads = malloc(3 * sizeof *roads);
    for (int i = 0; i < 3; i++)
        roads[i] = (struct road){i, x[i] * x[i], x + i + 1};
    qsort(roads, 3, sizeof *roads, by_length);
    double cost = 0;
    for (int i = 0; i < 3; i++)
        cost = cost * roads[i].length + *roads[i].toll * roads[i].lanes;
    free(roads);
    return cost;
}
