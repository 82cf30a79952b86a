/* Inlining leaves comparisons that compilers warn of: of arrays, with null, and with oneself. */
// at: 0.5 1.25 -0.75
#include <stddef.h>

static const double first[2] = {0.25, 0.75}, second[2] = {2.0, 3.0};
int sizes[2] = {1, 2};

static double half(double t) { return t / 2; }
static int is_same(const double *a, const double *b) { return a == b; }
static int is_null(const char *bytes) { return bytes == NULL; }
static int is_within(const int *a, const int *b) { return *a <= *b; }
static double apply(double (*g)(double), double t) { return g ? g(t) : t; }

double f(const double *x) {
    double local[2] = {x[0], x[1]};
    int count = is_same(first, second) + 2 * is_same(local, first) + 4 * is_same(local, local);
    count += 8 * is_null((const char *)local) + 16 * is_null((const char *)&count);
    count += 32 * is_within(sizes, sizes);
    return count * local[0] * apply(half, local[1]) * x[2];
}
