// products_driver.c: calls the routines that products.py writes, and prints a line for each whose
// tiled derivative differs from the original or from its plain derivative.
#include <stdbool.h>
#include <stdio.h>
#include <tgmath.h>

// products.py defines these two.
#ifndef ROUTINES
#define Real float
#define ROUTINES ROUTINE(0, false)
#endif

typedef Real Original(int n, int m, int p, int ld, int flag, Real *a, Real *b, Real *c);
typedef Real Derivative(int n, int m, int p, int ld, int flag, Real *a, Real *d_a, Real *b,
                        Real *d_b, Real *c, Real *d_c, Real seed);

#define ROUTINE(seed, may_overlap)                                                                 \
    Original routine##seed;                                                                        \
    Derivative routine##seed##_vjp, routine##seed##_plain;
ROUTINES
#undef ROUTINE

typedef struct {
    int seed;
    bool may_overlap;
    Original *original;
    Derivative *tiled, *plain;
} Routine;

static const Routine routines[] = {
#define ROUTINE(seed, may_overlap)                                                                 \
    {seed, may_overlap, routine##seed, routine##seed##_vjp, routine##seed##_plain},
    ROUTINES};

enum { ARRAY = 140 * 112, CELLS = 3 * ARRAY };

// `b` and `c` are where those arrays start.
typedef struct {
    int n, m, p, ld, flag, b, c;
} Call;

static const Call calls[] = {
    {53, 19, 11, 90, 1, ARRAY, 2 * ARRAY},  // Part of a block is left over,
    {49, 51, 26, 87, 0, ARRAY, 2 * ARRAY},  // or one iteration.
    {101, 9, 10, 107, 1, ARRAY, 2 * ARRAY}, // Buffers take two blocks.
    {50, 17, 9, 7, 1, ARRAY, 2 * ARRAY},    // Rows overlap.
    {48, 0, 12, 60, 1, ARRAY, 2 * ARRAY},   {50, 12, 13, 60, 1, ARRAY, 65}, // Arrays overlap.
};

typedef struct {
    Real values[CELLS], shadows[CELLS], result;
} Memory;

static void fill(Memory *memory) {
    unsigned state = 1;
    for (int i = 0; i < 2 * CELLS; i++) {
        state = state * 1664525U + 1013904223U;
        (i % 2 ? memory->shadows : memory->values)[i / 2] = (Real)((state >> 8) * 0x1p-24 - 0.5);
    }
}

static void differentiate(Derivative *derivative, Call call, Memory *memory) {
    Real *x = memory->values, *d = memory->shadows;
    fill(memory);
    memory->result = derivative(call.n, call.m, call.p, call.ld, call.flag, x, d, x + call.b,
                                d + call.b, x + call.c, d + call.c, 1);
}

static bool is_same(Real x, Real y) {
    return (x == y && !signbit(x) == !signbit(y)) || (isnan(x) && isnan(y));
}

// Where values grow without bound, so do their rounding errors, and derivatives are not compared.
static const char *fault_of(const Routine *routine, Call call) {
    static Memory original, tiled, plain;
    fill(&original);
    Real *x = original.values;
    original.result =
        routine->original(call.n, call.m, call.p, call.ld, call.flag, x, x + call.b, x + call.c);
    differentiate(routine->tiled, call, &tiled);
    differentiate(routine->plain, call, &plain);
    double largest = 1, error = 0;
    for (int i = 0; i < CELLS; i++) {
        if (!is_same(x[i], tiled.values[i]) || !is_same(original.result, tiled.result))
            return "the values differ from the original's";
        double gap = fabs(tiled.shadows[i] - plain.shadows[i]);
        largest = isfinite(plain.shadows[i]) ? fmax(largest, fabs(plain.shadows[i])) : INFINITY;
        error = isnan(gap) ? INFINITY : fmax(error, gap);
    }
    double tolerance = sizeof(Real) < sizeof(double) ? 1e-4 : 1e-11;
    return largest < 1e4 && error > tolerance * largest ? "the derivatives differ" : NULL;
}

int main(void) {
    for (size_t i = 0; i < sizeof routines / sizeof *routines; i++) {
        for (size_t k = 0; k < sizeof calls / sizeof *calls; k++) {
            bool overlaps = calls[k].c < 2 * ARRAY;
            const char *fault =
                overlaps && !routines[i].may_overlap ? NULL : fault_of(&routines[i], calls[k]);
            if (fault)
                printf("seed %d: in call %zu, %s\n", routines[i].seed, k, fault);
        }
    }
    return 0;
}
