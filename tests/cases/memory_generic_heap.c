/* A priority queue moves structs of a float, a double and a pointer as runs of bytes. */
// at: 0.7 1.3 -0.4 2.1 0.9 1.7
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double time;
    const double *source;
    float weight;
} Event;

typedef struct {
    char *items;
    size_t count, size;
} Heap;

static int is_earlier(const void *first, const void *second) {
    return ((const Event *)first)->time < ((const Event *)second)->time;
}

static void insert(Heap *heap, const void *item) {
    size_t i = heap->count++;
    for (; i && is_earlier(item, heap->items + (i - 1) / 2 * heap->size); i = (i - 1) / 2)
        memcpy(heap->items + i * heap->size, heap->items + (i - 1) / 2 * heap->size, heap->size);
    memcpy(heap->items + i * heap->size, item, heap->size);
}

double f(const double *x) {
    Heap heap = {malloc(6 * sizeof(Event)), 0, sizeof(Event)};
    for (int i = 0; i < 6; i++)
        insert(&heap, &(Event){sin(x[i]), &x[i], (float)i});
    double sum = 0;
    for (const Event *event = (Event *)heap.items; heap.count--; event++)
        sum = sum / 2 + event->time * *event->source * event->weight;
    free(heap.items);
    return sum;
}
