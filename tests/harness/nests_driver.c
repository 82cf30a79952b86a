// nests_driver.c: compares the two derivatives of each of nests.py's functions, at many sizes.
#include <math.h>
#include <stdio.h>

enum { CELLS = 60000, ORIGIN = CELLS / 2 }; // Subscripts may be negative.

typedef struct {
    double x[CELLS], d_x[CELLS], y[CELLS], d_y[CELLS];
} Arrays;

typedef struct {
    int n, m, ld;
} Sizes;

static void fill(Arrays *arrays) {
    for (int i = 0; i < CELLS; i++) {
        arrays->x[i] = (i * 7 % 31) / 31.0;
        arrays->d_x[i] = 0;
        arrays->y[i] = (i * 5 % 17) / 17.0;
        arrays->d_y[i] = 1 + i % 13;
    }
}

static int are_close(const double *first, const double *second) {
    for (int i = 0; i < CELLS; i++)
        if (!(fabs(first[i] - second[i]) <= 1e-10 * (1 + fabs(first[i]))))
            return 0;
    return 1;
}

static int count_fault(const char *name, Sizes sizes, const Arrays *plain, const Arrays *tuned) {
    if (are_close(plain->y, tuned->y) && are_close(plain->d_y, tuned->d_y) &&
        are_close(plain->d_x, tuned->d_x))
        return 0;
    printf("%s differs at n=%d m=%d ld=%d\n", name, sizes.n, sizes.m, sizes.ld);
    return 1;
}

#define ARGUMENTS(arrays)                                                                          \
    sizes->n, sizes->m, sizes->ld, (arrays).x + ORIGIN, (arrays).d_x + ORIGIN,                     \
        (arrays).y + ORIGIN, (arrays).d_y + ORIGIN

#if __has_include("tuned.c")
#include "tuned.c" // NOLINT(bugprone-suspicious-include)
#define NEST(name) __typeof__(name##_vjp) name##_plain;
#include "nests.def"
#undef NEST
#endif

int main(void) {
    static const Sizes all_sizes[] = {{19, 5, 5},  {19, 5, 4},  {19, 5, 6},    {17, 9, 0},
                                      {20, 3, -3}, {18, 1, 1},  {33, 18, 20},  {3, 8, 16},
                                      {17, 0, 2},  {21, 4, -1}, {120, 14, 13}, {120, 14, 14}};
    static Arrays plain, tuned;
    int faults = 0;
    for (const Sizes *sizes = all_sizes; sizes < *(&all_sizes + 1); sizes++) {
#define NEST(name)                                                                                 \
    fill(&plain);                                                                                  \
    tuned = plain;                                                                                 \
    name##_plain(ARGUMENTS(plain));                                                                \
    name##_vjp(ARGUMENTS(tuned));                                                                  \
    faults += count_fault(#name, *sizes, &plain, &tuned);
#if __has_include("nests.def")
#include "nests.def"
#endif
    }
    return faults != 0;
}
