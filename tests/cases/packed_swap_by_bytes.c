/* A generic sort exchanges records that hold pointers a byte at a time. */
// at: 0.9 0.2 0.5 1.4
#include <stddef.h>

typedef struct {
    double key;
    const double *weight;
    int id;
} Item;

static void swap_bytes(char *a, char *b, size_t size) {
    do {
        char byte = *a;
        *a++ = *b;
        *b++ = byte;
    } while (--size);
}

static int is_after(const void *a, const void *b) {
    return ((const Item *)a)->key > ((const Item *)b)->key;
}

static void sort(void *base, size_t count, size_t size,
                 int (*follows)(const void *, const void *)) {
    char *bytes = base;
    for (size_t i = 1; i < count; i++)
        for (char *p = bytes + i * size; p > bytes && follows(p - size, p); p -= size)
            swap_bytes(p - size, p, size);
}

double f(const double *x) {
    Item items[4];
    for (int i = 0; i < 4; i++)
        items[i] = (Item){x[i] * x[i], x + (i + 1) % 4, i};
    sort(items, 4, sizeof *items, is_after);
    double total = 0;
    for (int i = 0; i < 4; i++)
        total = total * items[i].key + *items[i].weight * items[i].id;
    return total;
}
