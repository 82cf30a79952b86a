// nests.h: what the routines of nests.py share with nests_driver.c.
#ifndef ADC_TESTS_HARNESS_NESTS_H
#define ADC_TESTS_HARNESS_NESTS_H

#include <stddef.h>

#ifndef REAL
#define REAL double
#endif
typedef REAL Real;

// A routine takes this struct, or each of its members, and then a scalar `alpha`.
typedef struct {
    int n, m, ld, steps;
    const Real *a, *b;
    Real *c, *x, *y, *z, *loss;
    int *order;
} Problem;

enum { WIDEST = 4 };

// The arguments and the result of a call, or one set of their shadows.
typedef struct {
    Problem problem;
    Real alpha[WIDEST], result[WIDEST];
} Frame;

// It is given the primals, and then the shadows in the order of the derivative's parameters.
typedef void Caller(Frame *frames);

typedef enum {
    NEVER_OVERLAPS = 1, // Its pointers are `restrict`.
    HAS_WIDE_ROWS = 2,  // It declares rows of `ld` elements, so no size may reach that.
    IS_SIGNED = 4,      // `ld` may be negative.
    TAKES_ROWS = 8,     // `x` is a table of pointers to its rows.
} Trait;

typedef struct {
    int seed, depth, traits, width;
    int has_unit_seed; // That of the result is 1, as in `grad`.
    Caller *original, *tangent, *tested;
    Caller *plain_hvp; // If `tested` is an hvp.
} Routine;

extern const Routine routines[]; // The last has no callers.

void *touch(const void *start, size_t bytes); // The originals report each access.
void scramble(void);              // Changes the arguments' values, or changes them back.
void refuse(const char *message); // It is ADC_FAIL.

#endif
