/* Compares the derivatives of functions.def, in each mode, with the true ones over the whole range
 * of exponents. It prints the first misses of each function, and fails if there are any.
 *
 * A derivative is held to account wherever the function and all its derivatives up to that order
 * are finite. Each first one is also tried with the seed that a logarithm would give it. */
#include "oracle.h"
#include "precision.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ULPS = 48, SLOTS = 4, WIDTH = 2, MOST_REPORTS = 4, LEAST_COMPARISONS = 200 };

enum Allowance {
    NUDGED = 1,      // An error passes if rounding the inputs would give it too, as near a zero.
    WHOLE_SLOPE = 2, // The slope is one number, so no seed brings it back into range.
};

/* A seed over a subnormal number overflows before a small factor can make up for it. */
static bool are_normal(long double x, long double y) {
    return isnormal((Real)x) && isnormal((Real)y);
}

typedef struct {
    Real (*grad)(const Real *at, Real *d_at, int n);
    Real (*vjp)(const Real *at, Real *d_at, int n, Real seed);
    Real (*jvp)(const Real *at, const Real *d_at, int n, Real *d_return);
    Real (*wide_jvp)(const Real *at, const Real *d_at, int n, Real *d_return);
    Real (*hvp)(const Real *at, Real *d_at, const Real *v_at, Real *hv_at, int n);
} Modes;

typedef struct {
    const char *name;
    int inputs, allowances;
    Modes modes;
    bool (*applies)(long double x, long double y);
    RealFunction *real;
    ComplexDerivatives *complex_derivatives;
} Function;

// ---- The table ----

#define DECLARE_MODES(name)                                                                        \
    __typeof__(*(Modes){0}.grad) test_##name##_grad;                                               \
    __typeof__(*(Modes){0}.vjp) test_##name##_vjp;                                                 \
    __typeof__(*(Modes){0}.jvp) test_##name##_jvp, test_##name##_wide_jvp;                         \
    __typeof__(*(Modes){0}.hvp) test_##name##_hvp;
#define REAL(name, inputs, value, exact, where, allowances)                                        \
    DECLARE_MODES(name)                                                                            \
    static void exact_##name(mpfr_ptr r, mpfr_srcptr x, mpfr_srcptr y, int n) {                    \
        (void)y, (void)n;                                                                          \
        exact;                                                                                     \
    }                                                                                              \
    static bool applies_##name(long double x, long double y) { return (void)x, (void)y, where; }
#define COMPLEX(name, value, first, second, where, allowances)                                     \
    DECLARE_MODES(name)                                                                            \
    static void exact_##name(Wide u, Wide v, Wide derivatives[2]) {                                \
        (void)u, (void)v;                                                                          \
        derivatives[0] = first;                                                                    \
        derivatives[1] = second;                                                                   \
    }                                                                                              \
    static bool applies_##name(long double x, long double y) {                                     \
        Wide u = __builtin_complex(x, y);                                                          \
        return (void)u, where;                                                                     \
    }
#include "functions.def"
#undef REAL
#undef COMPLEX

#define MODES(name)                                                                                \
    {test_##name##_grad, test_##name##_vjp, test_##name##_jvp, test_##name##_wide_jvp,             \
     test_##name##_hvp}
static const Function functions[] = {
#define REAL(name, inputs, value, exact, where, allowances)                                        \
    {#name, inputs, allowances, MODES(name), applies_##name, exact_##name, NULL},
#define COMPLEX(name, value, first, second, where, allowances)                                     \
    {#name, 2, allowances, MODES(name), applies_##name, NULL, exact_##name},
#include "functions.def"
};

// ---- One point ----

typedef struct {
    const Function *function;
    Real at[SLOTS];
    int n;
    Truth truth;
    int comparisons, misses;
} Trial;

static bool is_in_range(long double x) { return fabsl(x) <= LIMIT(MAX) / 4; }

static bool are_in_range(const Derivative *derivatives, int count) {
    for (int i = 0; i < count; i++)
        if (!is_in_range(derivatives[i].size))
            return false;
    return true;
}

/* `got` should be the derivative times the seed. */
static void compare(Trial *trial, const char *mode, Real got, Derivative want, long double seed) {
    if (!is_in_range(want.size * seed))
        return;
    if (seed != 1 && (trial->function->allowances & WHOLE_SLOPE) && !isnormal((Real)want.size))
        return;
    // What is left of a subnormal slope's digits may be magnified a little.
    long double size = fmaxl(want.size * seed, LIMIT(MIN) * fminl(fmaxl(seed, 1), 1024));
    trial->comparisons++;
    if (fabsl(got - want.value * seed) <= ULPS * LIMIT(EPSILON) * size + want.play * seed)
        return;
    if (trial->misses++ < MOST_REPORTS)
        printf("%s, %s at %.17g %.17g, n = %d, seed %Lg: got %.17g, want %.17Lg\n",
               trial->function->name, mode, trial->at[0], trial->at[1], trial->n, seed, got,
               want.value * seed);
}

static Real power_of_two_near(long double x) { return (Real)ldexpl(1, ilogbl(x)); }

static void try_reverse(Trial *trial) {
    const Modes *modes = &trial->function->modes;
    Real gradient[SLOTS] = {0}, scaled[SLOTS] = {0};
    modes->grad(trial->at, gradient, trial->n);
    Real seed = 1 / power_of_two_near(trial->truth.size);
    modes->vjp(trial->at, scaled, trial->n, seed);
    for (int i = 0; i < trial->function->inputs; i++) {
        compare(trial, "grad", gradient[i], trial->truth.first[i], 1);
        if (isnormal(seed) && isnormal((Real)trial->truth.size))
            compare(trial, "vjp", scaled[i], trial->truth.first[i], seed);
    }
}

static void try_direction(Trial *trial, int input, Real seed) {
    const Modes *modes = &trial->function->modes;
    Real direction[SLOTS] = {0}, directions[SLOTS][WIDTH] = {0}, got[WIDTH];
    direction[input] = directions[input][1] = seed;
    modes->jvp(trial->at, direction, trial->n, got);
    compare(trial, "jvp", got[0], trial->truth.first[input], seed);
    modes->wide_jvp(trial->at, *directions, trial->n, got);
    compare(trial, "wide jvp", got[1], trial->truth.first[input], seed);
}

static void try_forward(Trial *trial, int input) {
    if (are_in_range(trial->truth.first, trial->function->inputs))
        try_direction(trial, input, 1);
    if (trial->at[input] != 0 && isnormal((Real)trial->truth.size))
        try_direction(trial, input, power_of_two_near(trial->at[input]));
}

static void try_second_order(Trial *trial, int input) {
    int count = trial->function->inputs;
    const Truth *truth = &trial->truth;
    if (!are_in_range(truth->first, count) || !are_in_range(truth->second[input], count))
        return;
    Real direction[SLOTS] = {0}, gradient[SLOTS] = {0}, product[SLOTS] = {0};
    direction[input] = 1;
    trial->function->modes.hvp(trial->at, gradient, direction, product, trial->n);
    for (int i = 0; i < count; i++)
        compare(trial, "hvp", product[i], truth->second[input][i], 1);
}

static void try_modes(Trial *trial) {
    try_reverse(trial);
    for (int i = 0; i < trial->function->inputs; i++) {
        try_forward(trial, i);
        try_second_order(trial, i);
    }
}

static void try_real(Trial *trial) {
    const Function *function = trial->function;
    Point point = {{trial->at[0], trial->at[1]}, function->inputs, trial->n};
    if (!find_real_truth(function->real, point, LIMIT(MAX), LIMIT(TRUE_MIN), &trial->truth))
        return;
    if (function->allowances & NUDGED) { // That costs more, so it waits for a miss.
        Trial quiet = *trial;
        quiet.misses = MOST_REPORTS;
        try_modes(&quiet);
        if (quiet.misses > MOST_REPORTS)
            add_play(function->real, point, LIMIT(EPSILON), LIMIT(TRUE_MIN), &trial->truth);
    }
    try_modes(trial);
}

static Wide complex_at(const Real *parts) { return __builtin_complex(parts[0], parts[1]); }

static void try_complex(Trial *trial) {
    Real parts[2], unused[SLOTS] = {0};
    for (int part = 0; part < 2; part++)
        parts[part] = trial->function->modes.grad(trial->at, unused, part);
    Wide derivatives[2];
    trial->function->complex_derivatives(complex_at(trial->at), complex_at(trial->at + 2),
                                         derivatives);
    long double size = hypotl(parts[0], parts[1]);
    for (trial->n = 0; is_in_range(size) && trial->n < 2; trial->n++) {
        trial->truth = complex_truth(size, derivatives, trial->n);
        try_modes(trial);
    }
}

// ---- All points ----

typedef struct {
    Real items[1024];
    int count;
} Numbers;

static void add_both_signs(Numbers *numbers, long double x) {
    numbers->items[numbers->count++] = (Real)x;
    numbers->items[numbers->count++] = (Real)-x;
}

static void add_binades(Numbers *numbers, double lowest, double highest, int count) {
    for (int i = 0; i < count; i++)
        add_both_signs(numbers, exp2l(lowest + (highest - lowest) * (i + drand48()) / count));
}

/* They are thickest where functions saturate and overflow, and next to 1. */
static Numbers spread_numbers(int density) {
    Numbers numbers = {0};
    add_binades(&numbers, LIMIT(MIN_EXP) - LIMIT(MANT_DIG) / 2, LIMIT(MIN_EXP), 1 + density / 8);
    add_binades(&numbers, LIMIT(MIN_EXP), LIMIT(MAX_EXP), 4 * density);
    add_binades(&numbers, LIMIT(MAX_EXP) - 1, LIMIT(MAX_EXP), 1);
    add_binades(&numbers, -LIMIT(MANT_DIG), LIMIT(MANT_DIG), density);
    add_binades(&numbers, -2, log2(LIMIT(MAX_EXP)) + 0.2, 3 * density);
    for (int i = 0; i < density; i++) {
        long double gap = exp2l(-(LIMIT(MANT_DIG) - 2) * (i + drand48()) / density);
        add_both_signs(&numbers, i % 2 ? 1 + gap : 1 - gap);
    }
    return numbers;
}

static bool passes(const Function *function) {
    srand48(1);
    int pair_density = function->real ? 2 : 4; // MPFR is slower than a formula.
    int density = function->inputs == 1 ? 16 : pair_density;
    Numbers xs = spread_numbers(density), ys = {.count = 1};
    if (function->inputs == 2)
        ys = spread_numbers(density);
    if (!function->real) // The two sides of a branch cut.
        add_both_signs(&xs, 0), add_both_signs(&ys, 0);
    Trial trial = {.function = function, .at = {[2] = 1.75, -0.625}};
    for (int i = 0; i < xs.count * ys.count; i++) {
        trial.at[0] = xs.items[i / ys.count];
        trial.at[1] = ys.items[i % ys.count];
        trial.n = i % 9 - 4;
        if (function->applies(trial.at[0], trial.at[1]))
            (function->real ? try_real : try_complex)(&trial);
    }
    if (trial.misses || trial.comparisons < LEAST_COMPARISONS)
        printf("%s: %d misses in %d\n\n", function->name, trial.misses, trial.comparisons);
    return !trial.misses && trial.comparisons >= LEAST_COMPARISONS;
}

int main(void) {
    int failures = 0;
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++)
        failures += !passes(&functions[i]);
    return failures != 0;
}
