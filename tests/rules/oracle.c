/* See oracle.h. */
#include "oracle.h"

#include <assert.h>
#include <math.h>

enum { STEP_BITS = 90, SPARE_BITS = 60, INPUT_BITS = 2600 };

// ---- Real functions ----

/* It is small beside 1, and beside the distance to any singular point. */
static long step_exponent(long double x) { return (fabsl(x) < 1 ? ilogbl(x) : 0) - STEP_BITS; }

static void evaluate(mpfr_ptr r, RealFunction *f, Point point, const int steps[2]) {
    MPFR_DECL_INIT(x, INPUT_BITS);
    MPFR_DECL_INIT(y, INPUT_BITS);
    mpfr_ptr inputs[] = {x, y};
    assert(point.count <= 2);
    for (int i = 0; i < point.count; i++) {
        mpfr_set_si_2exp(inputs[i], steps[i], step_exponent(point.inputs[i]), NEAR);
        mpfr_add_d(inputs[i], inputs[i], (double)point.inputs[i], NEAR);
    }
    f(r, x, y, point.n);
}

/* A sum of values at so many steps from the point, each with a weight. */
typedef struct {
    int orders[2], count;
    struct {
        int steps[2];
        double weight;
    } terms[4];
} Stencil;

static const Stencil slopes[2] = {
    {{1, 0}, 2, {{{1, 0}, 0.5}, {{-1, 0}, -0.5}}},
    {{0, 1}, 2, {{{0, 1}, 0.5}, {{0, -1}, -0.5}}},
};
static const Stencil curvatures[3] = {
    {{2, 0}, 3, {{{1, 0}, 1}, {{0, 0}, -2}, {{-1, 0}, 1}}},
    {{1, 1}, 4, {{{1, 1}, 0.25}, {{1, -1}, -0.25}, {{-1, 1}, -0.25}, {{-1, -1}, 0.25}}},
    {{0, 2}, 3, {{{0, 1}, 1}, {{0, 0}, -2}, {{0, -1}, 1}}},
};

/* Doubles the precision until rounding is small beside the difference, or beside `least`. */
static Derivative difference(RealFunction *f, Point point, const Stencil *stencil,
                             long double least) {
    long scale = 0;
    for (int i = 0; i < point.count; i++)
        scale -= stencil->orders[i] * step_exponent(point.inputs[i]);
    for (mpfr_prec_t bits = 320;; bits *= 2) {
        mpfr_t sum, term;
        mpfr_inits2(bits, sum, term, (mpfr_ptr)0);
        mpfr_set_zero(sum, 1);
        long double noise = 0;
        for (int i = 0; i < stencil->count; i++) {
            evaluate(term, f, point, stencil->terms[i].steps);
            mpfr_mul_d(term, term, stencil->terms[i].weight, NEAR);
            mpfr_mul_2si(term, term, scale, NEAR);
            mpfr_add(sum, sum, term, NEAR);
            noise += ldexpl(fabsl(mpfr_get_ld(term, NEAR)), SPARE_BITS - (int)bits);
        }
        long double value = mpfr_get_ld(sum, NEAR);
        mpfr_clears(sum, term, (mpfr_ptr)0);
        if (!isfinite(value) || noise <= fabsl(value) || noise <= least)
            return (Derivative){value, fabsl(value), 0};
    }
}

bool find_real_truth(RealFunction *f, Point point, long double largest, long double least,
                     Truth *truth) {
    MPFR_DECL_INIT(value, 64);
    evaluate(value, f, point, (int[2]){0});
    *truth = (Truth){.size = fabsl(mpfr_get_ld(value, NEAR))};
    if (!(truth->size <= largest))
        return false;
    for (int i = 0; i < point.count; i++) {
        long double least_seen = least * fminl(fminl(1, truth->size), 1 / fabsl(point.inputs[i]));
        truth->first[i] = difference(f, point, &slopes[i], fmaxl(least_seen, least * least));
        for (int j = 0; j <= i; j++)
            truth->second[i][j] = truth->second[j][i] =
                difference(f, point, &curvatures[i + j], least);
    }
    return true;
}

static void widen_play(Derivative *derivative, Derivative moved) {
    derivative->play += fabsl(moved.value - derivative->value);
}

void add_play(RealFunction *f, Point point, long double epsilon, long double least, Truth *truth) {
    for (int input = 0; input < point.count; input++) {
        Point near = point;
        near.inputs[input] *= 1 - 4 * epsilon;
        Truth moved;
        find_real_truth(f, near, INFINITY, least, &moved);
        for (int i = 0; i < point.count; i++) {
            widen_play(&truth->first[i], moved.first[i]);
            for (int j = 0; j < point.count; j++)
                widen_play(&truth->second[i][j], moved.second[i][j]);
        }
    }
}

// ---- Complex functions ----

Wide turned(Wide u) { return __builtin_complex(-cimagl(u), creall(u)); }
Wide cube(Wide u) { return u * u * u; }
Wide over_square(Wide u) { return 1 / u / u; }
Wide cosine(Wide sine) { return csqrtl(-sine + 1) * csqrtl(sine + 1); }

/* Each derivative by the imaginary part of the input brings a factor of i. */
static Derivative part_of(Wide derivative, int turns, bool is_imaginary) {
    for (int i = 0; i < turns; i++)
        derivative = turned(derivative);
    return (Derivative){is_imaginary ? cimagl(derivative) : creall(derivative), cabsl(derivative),
                        0};
}

Truth complex_truth(long double size, const Wide derivatives[2], bool is_imaginary) {
    Truth truth = {.size = size};
    for (int i = 0; i < 2; i++) {
        truth.first[i] = part_of(derivatives[0], i, is_imaginary);
        for (int j = 0; j < 2; j++)
            truth.second[i][j] = part_of(derivatives[1], i + j, is_imaginary);
    }
    return truth;
}
