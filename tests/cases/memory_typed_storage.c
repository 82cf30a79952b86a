/* Generic swaps move floats, pointers and structs through storage that has some other type. */
// at: 0.7 1.3 -0.4 2.1
// at: 0.3 0.35 0.8 -1.2
#include <stddef.h>
#include <string.h>

#define SWAP_THROUGH(name, storage)                                                                \
    static void name(void *a, void *b, size_t size) {                                              \
        storage;                                                                                   \
        memcpy(held, a, size);                                                                     \
        memcpy(a, b, size);                                                                        \
        memcpy(b, held, size);                                                                     \
    }

SWAP_THROUGH(swap_aligned, max_align_t held[2])
SWAP_THROUGH(swap_doubles, double held[8])
SWAP_THROUGH(swap_pointers, void *held[8])
SWAP_THROUGH(swap_sized, char held[size])

typedef struct {
    long weight;
    double value, *link;
} Item;

double f(const double *x) {
    double a[2] = {x[0], x[1]}, b[2] = {x[2], x[3]}, *rows[2] = {a, b};
    Item items[2] = {{1, x[2], a}, {2, x[3], b + 1}};
    if (x[0] > 0.5) {
        swap_aligned(a, a + 1, sizeof *a);
        swap_pointers(b, b + 1, sizeof *b);
        swap_sized(rows, rows + 1, sizeof *rows);
        swap_aligned(items, items + 1, sizeof *items);
    } else {
        swap_doubles(rows, rows + 1, sizeof *rows);
        swap_sized(a, b, sizeof a);
        swap_pointers(items, items + 1, sizeof *items);
    }
    rows[1][1] -= rows[1][0] / rows[0][0] * rows[0][1];
    return rows[1][1] * rows[0][0] * items[0].value + (double)items[1].weight * *items[1].link;
}
