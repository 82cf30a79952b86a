/* A pointer is stored through one struct type and loaded through another: a generic link, a header
 * that two structs spell out, and a wrapper around `void *`. */
// at: 0.7 1.3 0.4
struct link {
    struct link *rest;
};
struct term {
    struct term *next;
    double value;
};
struct circle {
    int kind;
    struct term *terms;
    double radius;
};
struct square {
    int kind;
    struct term *sides;
    long corners;
};
struct box {
    void *contents;
};
struct holder {
    struct term *held;
    double weight;
};

// These are recursive, so that they stay calls.
static void chain(struct link *first, struct link *second, int times) {
    first->rest = second;
    if (times)
        chain(first, second, times - 1);
}

static double first_side(const struct square *square, int times) {
    return times ? first_side(square, times - 1) : square->sides->value;
}

static void pack(struct box *box, void *contents, int times) {
    box->contents = contents;
    if (times)
        pack(box, contents, times - 1);
}

static double unpack(const struct holder *holder, int times) {
    return times ? unpack(holder, times - 1) : holder->held->next->value;
}

double f(const double *x) {
    struct term a = {0, x[0]}, b = {0, x[1]}, c = {0, x[2]};
    struct circle circle = {1, &c, 2};
    struct holder holder = {0, 1};
    chain((struct link *)&a, (struct link *)&b, 1);
    pack((struct box *)&holder, &a, 1);
    return unpack(&holder, 1) * first_side((const struct square *)&circle, 1) * a.value;
}
