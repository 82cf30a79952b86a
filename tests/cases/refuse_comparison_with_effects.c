/* The comparison that qsort runs adds to a float that the result depends on. */
// refuse: 19
// message: passes through 'qsort'
#include <stdlib.h>

typedef struct {
    double key, *spread;
} Item;

static int compare(const void *first, const void *second) {
    const Item *a = first, *b = second;
    *a->spread += a->key * b->key;
    return (a->key > b->key) - (a->key < b->key);
}

double f(const double *x) {
    double spread = 0;
    Item items[] = {{x[0], &spread}, {x[1], &spread}};
    qsort(items, 2, sizeof *items, compare);
    return spread;
}
