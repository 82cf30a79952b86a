// Holds the derivatives of teams.c to the originals, which run on real teams.
#include <stdio.h>
#include <string.h>

#ifndef ENTRIES
#define ENTRIES X(entry) // The test defines it as the list of the functions.
#endif

enum { N = 11, LENGTH = 2 * N + 2 };

typedef double Original(int, const double *, double *);
typedef double Gradient(int, const double *, double *, double *, double *);
typedef double Tangent(int, const double *, const double *, double *, double *, double *);

#define X(name)                                                                                    \
    Original name;                                                                                 \
    Gradient name##_grad;                                                                          \
    Tangent name##_jvp;
ENTRIES
#undef X

typedef struct {
    double x[LENGTH], y[LENGTH];
} Point;

static Point drawn(int salt) {
    Point point;
    for (int i = 0; i < LENGTH; i++) {
        point.x[i] = (i * 7 + salt) % 5 + 1;
        point.y[i] = (i * 3 + salt) % 7 - 2;
    }
    return point;
}

static double dot(const double *first, const double *second) {
    double sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += first[i] * second[i];
    return sum;
}

// The result, and the outputs weighted by `seeds`.
static double loss(Original *f, const Point *direction, int step, const double *seeds) {
    Point point = drawn(0);
    for (int i = 0; i < LENGTH; i++) {
        point.x[i] += step * direction->x[i];
        point.y[i] += step * direction->y[i];
    }
    double result = f(N, point.x, point.y);
    return result + dot(point.y, seeds);
}

static int is_wrong(const char *name, Original *f, Gradient *gradient, Tangent *tangent) {
    Point direction = drawn(1), seeds = drawn(2), point = drawn(0), adjoints = {0};
    double value = loss(f, &direction, 0, seeds.y);
    double slope = (loss(f, &direction, 1, seeds.y) - loss(f, &direction, -1, seeds.y)) / 2;

    memcpy(adjoints.y, seeds.y, sizeof seeds.y);
    double found = gradient(N, point.x, adjoints.x, point.y, adjoints.y);
    found += dot(point.y, seeds.y);
    double reverse = dot(adjoints.x, direction.x) + dot(adjoints.y, direction.y), forward = 0;
    point = drawn(0);
    tangent(N, point.x, direction.x, point.y, direction.y, &forward);
    forward += dot(direction.y, seeds.y);
    if (found == value && reverse == slope && forward == slope)
        return 0;
    fprintf(stderr, "%s: value %g, not %g; slopes %g and %g, not %g\n", name, found, value, reverse,
            forward, slope);
    return 1;
}

int main(void) {
#define X(name) is_wrong(#name, name, name##_grad, name##_jvp) +
    return ENTRIES 0;
}
