/* One growable vector, which works through void *, holds doubles, structs and integers. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *data;
    size_t count, capacity, size;
} Vector;

typedef struct {
    int id;
    float scale;
    double weight;
} Entry;

static void *resize(void *block, size_t bytes) {
    block = realloc(block, bytes);
    if (!block)
        exit(1);
    return block;
}

static void *at(const Vector *vector, size_t i) { return (char *)vector->data + i * vector->size; }

static void push(Vector *vector, const void *item) {
    if (vector->count == vector->capacity) {
        vector->capacity = 2 * vector->capacity + 1;
        vector->data = resize(vector->data, vector->capacity * vector->size);
    }
    memcpy(at(vector, vector->count++), item, vector->size);
}

double f(const double *x) {
    Vector reals = {.size = sizeof(double)}, entries = {.size = sizeof(Entry)},
           order = {.size = sizeof(int)};
    for (int i = 0; i < 6; i++) {
        push(&reals, &x[i]);
        push(&entries, &(Entry){i, 2, sin(x[i])});
        push(&order, &(int){5 - i});
    }
    double sum = 0;
    for (size_t i = 0; i < reals.count; i++) {
        const Entry *entry = at(&entries, (size_t)*(int *)at(&order, i));
        sum += *(double *)at(&reals, i) * entry->weight * entry->scale * entry->id;
    }
    free(reals.data);
    free(entries.data);
    free(order.data);
    return sum;
}
