/* Casts that lay a pointer over a member of another name and type: a derived struct with its own
 * table of methods, a list's head that is taken for a node, and numbers that are seen as pairs. */
// at: 0.7 1.3 0.4
#include <stddef.h>
#include <stdlib.h>

struct methods {
    double (*apply)(void *, double);
};
struct object {
    const struct methods *methods;
};
struct scale_methods {
    double (*scale)(void *, double);
    const char *name;
};
struct scaler {
    const struct scale_methods *table;
    double factor;
};
struct node {
    double value;
    struct node *next;
};
struct list {
    int count, capacity;
    struct node *first;
};
struct pair {
    double x, y;
};
struct numbers {
    const double *all;
};
struct pairs {
    const struct pair *each;
};
struct link {
    struct link *rest;
    double weight;
};
struct item {
    struct item *successor;
    int key;
    double value;
};

static double scale(void *self, double x) { return ((struct scaler *)self)->factor * x * x; }
static const struct scale_methods scale_table = {scale, "scale"};

// These are recursive, so that they stay calls.
static double apply(struct object *object, double x, int times) {
    return times ? apply(object, x, times - 1) : object->methods->apply(object, x);
}

static void append(struct node *last, const double *x, int count) {
    if (!count)
        return;
    struct node *node = calloc(1, sizeof *node);
    node->value = *x;
    last->next = node;
    append(node, x + 1, count - 1);
}

static double area(const struct pairs *pairs, int times) {
    return times ? area(pairs, times - 1) : pairs->each->x * pairs->each->y;
}

static void *last_of(void *start) {
    struct link *link = start;
    return link->rest ? last_of(link->rest) : link;
}

double f(const double *x) {
    struct scaler *scaler = malloc(sizeof *scaler);
    *scaler = (struct scaler){&scale_table, x[0]};
    double sum = apply((struct object *)scaler, x[1], 1);
    free(scaler);

    struct list *list = calloc(1, sizeof *list);
    append((struct node *)((char *)&list->first - offsetof(struct node, next)), x, 2);
    sum += list->first->value * list->first->next->value;
    free(list->first->next);
    free(list->first);
    free(list);

    struct numbers numbers = {x + 1};
    struct item second = {0, 2, x[2] * x[0]}, first = {&second, 1, 0};
    return sum + area((const struct pairs *)&numbers, 1) + ((struct item *)last_of(&first))->value;
}
