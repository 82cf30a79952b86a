/* Generic selections whose arms all have one type, with typedef names and nesting. */
// at: 0.5 1.25
// at: 2.0 0.1
#include <stddef.h>

typedef float single;
typedef struct {
    int unused;
} Tag;

#define RANK(v) _Generic((v), single: 2, size_t: 3, const double *: 5, Tag: 7, default: 11)
#define BEND(v, w) _Generic((v), int: (w) * (w), double: _Generic((w), double: 3 * (w), int: 0.5))

double f(const double *x) {
    Tag tag = {0};
    double sum = RANK(1.0f) * x[0] + RANK(sizeof tag) * x[1] + RANK(x) * x[0] * x[1];
    return sum * RANK(tag) + RANK('c') * BEND(1, x[0]) * BEND(x[0], x[1]);
}
