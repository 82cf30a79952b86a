// The same tags and names as in first.c, with other meanings; and some that the C library has.
struct wire {
    int EOF;
    double value[2];
};

typedef int Row;
typedef int bool;

static const Row rows[] = {3, 4};

static double twice(double x) { return x + x + 1; }
static double div(const struct wire *wire, bool at) { return wire->value[at] + wire->EOF; }

double second(double x) {
    struct wire wire = {rows[x > 1], {x, twice(x)}};
    return div(&wire, x > 0);
}
