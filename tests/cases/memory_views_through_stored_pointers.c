/* Structs are taken for unlike ones, and their addresses lie in memory as `void *` in between: two
 * are swapped through a generic view, and one is read as a twin beside a real one of those. */
// at: 0.7 1.3 0.4
#include <stdlib.h>

struct pair {
    double x, y;
};
struct numbers {
    double weight;
    const double *all;
};
struct holder {
    long key;
    struct pair *held;
};
struct row {
    int count;
    const double *cells;
};
struct points {
    int count;
    const struct pair *each;
};

// These are recursive, so that they stay calls.
static void swap(void **both, int times) {
    if (!times)
        return;
    swap(both, times - 1);
    struct holder *first = both[0], *second = both[1];
    struct pair *kept = first->held;
    first->held = second->held;
    second->held = kept;
}

static double areas(void **all, int count) {
    if (!count)
        return 0;
    const struct points *points = *all;
    return areas(all + 1, count - 1) * 2 + points->each->x * points->each->y;
}

double f(const double *x) {
    const double fixed[2] = {2, 3}, squares[2] = {x[0] * x[0], x[1] * x[1]};
    struct numbers *a = malloc(sizeof *a), b = {2, squares};
    *a = (struct numbers){1, fixed};
    swap((void *[]){a, &b}, 1);
    double sum = a->all[0] * a->all[1] + b.all[0];
    free(a);

    const double cubes[2] = {x[2] * x[2] * x[2], x[0]};
    struct points points = {1, &(struct pair){x[1], 2}};
    return sum + areas((void *[]){&points, &(struct row){2, cubes}}, 2);
}
