// keep.c: collects finished bounds, and drops those that another makes needless.
#include "driver/slips/bounds/search.h"

#include <math.h>

enum { MOST_BOUNDS = 64 };

// The least that a variable can be, given that the loops on the path run.
static long double least_on(const OpPath *path, const Value *variable) {
    long double least = value_range(variable).low;
    for (const OpPath *step = path; step; step = step->outer) {
        Polynomial upper = step->op->code == OP_FOR ? exactly_along(path, op_operand(step->op, 1))
                                                    : polynomial_constant(0);
        int64_t lead = 0;
        if (differ_by_constant(polynomial_variable(variable), upper, &lead))
            least = fmaxl(least, value_range(op_operand(step->op, 0)).low + 1 + lead);
    }
    return least;
}

static bool is_first_mention(Polynomial *polynomial, const Value *const *mention) {
    FOR_EACH_FACTOR (factor, *polynomial)
        if (*factor == *mention)
            return factor == mention;
    return false;
}

// It is so if no coefficient is negative once each variable is counted from its least value.
static bool is_natural_on(const OpPath *path, Polynomial polynomial) {
    Polynomial shifted = polynomial;
    FOR_EACH_FACTOR (factor, polynomial) {
        long double least = fminl(least_on(path, *factor), WIDEST_RANGE);
        if (least < 0)
            return false;
        if (is_first_mention(&polynomial, factor))
            shifted = polynomial_substitute(
                shifted, *factor, polynomial_offset(polynomial_variable(*factor), (int64_t)least));
    }
    for (int i = 0; i < shifted.term_count; i++)
        if (shifted.terms[i].coefficient < 0)
            return false;
    return !shifted.is_unknown;
}

bool bound_covers(const ByteBound *wider, const ByteBound *other) {
    Polynomial lead = polynomial_subtract(wider->offset, other->offset);
    lead = wider->is_end ? lead : polynomial_negate(lead);
    return wider->is_end == other->is_end && !wider->base == !other->base &&
           (polynomial_is_natural(lead) || (other->base && is_natural_on(other->guards, lead)));
}

// A callee's values mean the same in two bounds only if one call leads to both.
bool counts_wherever(const ByteBound *wider, const ByteBound *other) {
    return is_prefix_of(wider->guards, other->guards) &&
           is_prefix_of(innermost_call(wider->path), other->path);
}

bool can_be_built(const Forecast *forecast, ByteBound bound) {
    FOR_EACH_FACTOR (factor, bound.offset)
        if (!is_harmless_under(forecast, bound.guards, bound.path, *factor))
            return false;
    if (bound.base && ir_defined_by(bound.base, OP_LOAD))
        return is_harmless_load(forecast, bound.guards, bound.path, bound.base->op);
    return !bound.base || is_harmless_under(forecast, bound.guards, bound.path, bound.base);
}

static bool supersedes(const Bounder *bounder, const ByteBound *wider, const ByteBound *other) {
    return (bounder->is_hull ? counts_wherever(wider, other)
                             : wider->path == other->path && wider->is_sure >= other->is_sure) &&
           bound_covers(wider, other);
}

void keep_bound(Bounder *bounder, ByteBound bound) {
    ArrayBounds *bounds = &bounder->bounds;
    bounds->has_first |= bound.is_sure && !bound.is_end && polynomial_is_zero(bound.offset);
    if (!bound.is_end && (is_never_negative(bound.offset) ||
                          (bounder->is_hull && is_natural_on(bound.path, bound.offset))))
        return;
    if (bounder->is_hull) {
        bound.guards = guards_of(bounder->forecast, bound.path);
        bool is_false = !bound.base && polynomial_is_natural(polynomial_negate(bound.offset));
        bounds->is_known &= !is_false && can_be_built(bounder->forecast, bound);
    }
    // A number can be used on any path, so those of many callbacks need only one bound.
    if (!bounder->is_hull && bounds->all.count >= MOST_BOUNDS / 2 &&
        polynomial_as_constant(bound.offset, &(int64_t){0}))
        bound = (ByteBound){.offset = bound.offset, .is_end = bound.is_end};
    FOR_EACH (const ByteBound, other, bounds->all)
        if (supersedes(bounder, other, &bound))
            return;
    for (int i = bounds->all.count; i-- > 0;)
        if (supersedes(bounder, &bound, &bounds->all.items[i]))
            bounds->all.items[i] = POP(bounds->all);
    bounds->is_known &= bounds->all.count < MOST_BOUNDS;
    PUSH(bounder->forecast->context, bounds->all, bound);
}
