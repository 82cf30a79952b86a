/* Records with pointers and unions are sorted, shifted along by memmove, and cleared. */
// at: 0.9 0.2 0.5 1.4
#include <stdlib.h>
#include <string.h>

typedef struct {
    int is_shared;
    double length;
    union {
        double own;
        const double *shared;
    } weight;
} Edge;

int count = 4;

static int by_length(const void *first, const void *second) {
    const Edge *p = first, *q = second;
    return (p->length > q->length) - (p->length < q->length);
}

double f(const double *x) {
    Edge *edges = malloc(count * sizeof *edges);
    for (int i = 0; i < count; i++)
        edges[i] = i % 2 ? (Edge){1, x[i] * x[i], {.shared = x + i - 1}}
                         : (Edge){0, x[i] * x[i], {x[i + 1] * x[0]}};
    qsort(edges, count, sizeof *edges, by_length);
    memmove(edges + 2, edges + 1, (count - 2) * sizeof *edges);
    memset(edges, 0, sizeof *edges);
    double cost = 1;
    for (Edge *e = edges; e < edges + count; e++)
        cost += cost * e->length + (e->is_shared ? *e->weight.shared : e->weight.own);
    free(edges);
    return cost;
}
