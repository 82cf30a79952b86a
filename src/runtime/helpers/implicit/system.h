// system.h: the linear system of an implicit rule, which is the residual's Jacobian by the root.
//
// The matrix is known only by its products with vectors, which replay the tape of a split
// derivative of the residual. So it stays as it was at the call, whatever the program overwrites.
// All arithmetic here is in double, even for a root of floats.
//
// driver/implicit/corrections.c has a message for each outcome, in their order.
#include "../marks.h"

#include <float.h>

// HELPER adc_outcome
enum adc_outcome {
    ADC_SOLVED,
    ADC_NO_ROOT,
    ADC_SINGULAR,
    ADC_NO_CONVERGENCE,
    ADC_SOLVER_FAILED,
    ADC_NO_MEMORY,
    ADC_STRAY_ACCESS,
};

// HELPER adc_system needs adc_outcome <float.h> <math.h> <stdbool.h> <stdint.h> <stdlib.h>
// <string.h>
/* The Jacobian or its transpose. A replay reads the system's `in` and adds to its `out`. */
struct adc_operator {
    void *tape;
    void (*replay)(void *);
    void (*release)(void *);
    double *weights; /* What Krylov methods multiply each row by, or null. */
    bool is_studied, is_symmetric;
};

/* The factors of a matrix that is zero beyond `width` places from its diagonal. */
struct adc_band {
    size_t width;
    double *entries, *row_scales, *column_scales;
    size_t *pivots;
};

struct adc_system {
    size_t n;
    bool is_float, is_root_judged, is_ordered;
    bool is_folded;       /* The solvers take the unknowns from both ends by turns. */
    bool has_mixed_units; /* The entries of a small matrix differ widely in size. */
    bool is_balanced;     /* Each of its residuals is tiny beside the terms of its equation. */
    bool has_strayed;     /* The probe has met a cell that it had hidden. */
    int solves;
    size_t reach; /* A band must be at least this wide. */
    void (*fail)(int);
    void *root, *residuals, *in, *out; /* Each has n elements of the root's type. */
    struct adc_operator operators[2];  /* The second is the transpose. One may be absent. */
    struct adc_band band;              /* It has no entries until the matrix is factored. */
    void *factors; /* These three are the user's linear solver, if there is one. */
    int (*solve)(void *, int, void *);
    void (*release)(void *);
};

static size_t adc_unknown_at(const struct adc_system *system, size_t place) {
    if (!system->is_folded)
        return place;
    return place % 2 ? system->n - 1 - place / 2 : place / 2;
}

static void adc_read_reals(const struct adc_system *system, const void *from, double *to) {
    size_t n = system->n;
    if (system->is_float)
        for (size_t i = 0; i < n; i++)
            to[i] = ((const float *)from)[adc_unknown_at(system, i)];
    else if (system->is_folded)
        for (size_t i = 0; i < n; i++)
            to[i] = ((const double *)from)[adc_unknown_at(system, i)];
    else if (n)
        memcpy(to, from, n * sizeof *to);
}

static void adc_write_reals(const struct adc_system *system, const double *from, void *to) {
    size_t n = system->n;
    if (system->is_float)
        for (size_t i = 0; i < n; i++)
            ((float *)to)[adc_unknown_at(system, i)] = (float)from[i];
    else if (system->is_folded)
        for (size_t i = 0; i < n; i++)
            ((double *)to)[adc_unknown_at(system, i)] = from[i];
    else if (n)
        memcpy(to, from, n * sizeof *from);
}

static double adc_epsilon(const struct adc_system *system) {
    return system->is_float ? FLT_EPSILON : DBL_EPSILON;
}

/* Sets y to the product of the residual's Jacobian, or of its transpose, with x. */
static void adc_multiply(const struct adc_system *system, const struct adc_operator *matrix,
                         const double *x, double *y) {
    adc_write_reals(system, x, system->in);
    memset(system->out, 0, system->n * (system->is_float ? sizeof(float) : sizeof(double)));
    matrix->replay(matrix->tape);
    adc_read_reals(system, system->out, y);
}

static double adc_dot(size_t n, const double *x, const double *y) {
    double a = 0, b = 0, c = 0, d = 0;
    size_t fours = n / 4;
    for (size_t i = 0; i < fours; i++) {
        a += x[4 * i] * y[4 * i];
        b += x[4 * i + 1] * y[4 * i + 1];
        c += x[4 * i + 2] * y[4 * i + 2];
        d += x[4 * i + 3] * y[4 * i + 3];
    }
    for (size_t i = 4 * fours; i < n; i++)
        a += x[i] * y[i];
    return (a + b) + (c + d);
}

static double adc_norm(size_t n, const double *x) { return sqrt(adc_dot(n, x, x)); }

/* The largest magnitude in x, or NaN if it has one. */
static double adc_largest(size_t n, const double *x) {
    double largest = 0;
    for (size_t i = 0; i < n; i++)
        if (fabs(x[i]) > largest || isnan(x[i]))
            largest = fabs(x[i]);
    return largest;
}

static void adc_add_multiple(size_t n, double factor, const double *restrict x,
                             double *restrict y) {
    for (size_t i = 0; i < n; i++)
        y[i] += factor * x[i];
}

static void adc_divide(size_t n, double *x, double divisor) {
    for (size_t i = 0; i < n; i++)
        x[i] /= divisor;
}

/* Fills x with numbers between -1 and 1 that follow no pattern, and depend only on the seed. */
static void adc_scramble(size_t n, double *x, uint64_t seed) {
    for (size_t i = 0; i < n; i++) {
        seed = seed * 6364136223846793005U + 1442695040888963407U;
        x[i] = (double)(seed >> 41) / 4194304 - 1;
    }
}
