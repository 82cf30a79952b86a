/* One kind of list holds structs of three types, and one of them is a global that other files could
 * change. The list that grows is no more the caller's for that. */
// at: 0.7 1.3
#include <stdlib.h>

struct list {
    int count;
    void **items;
};
struct body {
    struct list *owner;
    double mass;
};
struct joint {
    struct body *first, *second;
};
struct settings {
    struct settings *parent;
    int rounds;
};

struct settings defaults = {NULL, 2};

// It is recursive, so that all the lists pass through one copy of it.
static void *append(struct list *list, void *item, int times) {
    list->items = realloc(list->items, (size_t)(list->count + 1) * sizeof *list->items);
    list->items[list->count++] = item;
    return times > 1 ? append(list, item, times - 1) : item;
}

double f(const double *x) {
    struct list bodies = {0}, joints = {0}, choices = {0};
    struct body *a = append(&bodies, calloc(1, sizeof *a), 1);
    struct body *b = append(&bodies, calloc(1, sizeof *b), 2);
    struct joint *joint = append(&joints, calloc(1, sizeof *joint), 1);
    const struct settings *settings = append(&choices, &defaults, 1);
    a->owner = b->owner = &bodies;
    a->mass = x[0];
    b->mass = x[1];
    joint->first = a;
    joint->second = b;
    append(joint->first->owner, a, settings->rounds);
    double product = 1;
    for (int i = 0; i < bodies.count; i++)
        product *= ((struct body *)bodies.items[i])->mass;
    free(bodies.items), free(joints.items), free(choices.items);
    free(a), free(b), free(joint);
    return product;
}
