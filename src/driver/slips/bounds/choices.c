// choices.c: follows an integer or a pointer that a branch chooses, or that a loop carries.
#include "driver/slips/bounds/search.h"

static bool is_on_path(const OpPath *path, const Op *op) {
    return path && (path->op == op || is_on_path(path->outer, op));
}

// Goes on with one of the two values that a chosen or a carried one may be.
static void take_choice(Bounder *bounder, Search search, const Value *chosen, int way) {
    Value *choices[2];
    ir_choices(chosen, choices);
    const Op *op = ir_defining_op(chosen);
    ByteBound *bound = &search.bound;
    bound->is_sure = false;
    if (bounder->is_hull && (!op_is_loop(op) || (way && !is_on_path(bound->path, op))))
        bound->path = extend_path(bounder->forecast, bound->path, op, way == 0);
    if (!is_pointer(chosen->type)) {
        replace_with(bounder, search, chosen, polynomial_of(choices[way]));
        return;
    }
    Address address = address_along(bound->path, choices[way]);
    bound->base = address.base;
    bound->offset = polynomial_add(bound->offset, 1, address.offset);
    search_on(bounder, search);
}

// A carried value is its first one, or what some earlier iteration left. If that leads back to the
// value itself, it must get no further that way.
static void replace_carried(Bounder *bounder, Search search, const Value *carried) {
    FOR_EACH_FACTOR (factor, search.bound.offset)
        bounder->bounds.is_known &=
            *factor == carried || is_invariant_on(bounder->forecast, search.bound.path, *factor);
    for (const Search *earlier = search.earlier; earlier; earlier = earlier->earlier)
        if (earlier->carried == carried && earlier->bound.base == search.bound.base &&
            earlier->bound.is_end == search.bound.is_end) {
            bounder->bounds.is_known &= bound_covers(&earlier->bound, &search.bound);
            return;
        }
    search.carried = carried;
    Search next = search;
    next.earlier = &search;
    next.first_fact = depth_of(search.bound.path);
    for (int way = 0; way < 2; way++)
        take_choice(bounder, next, carried, way);
}

void replace_choice(Bounder *bounder, Search search, const Value *chosen) {
    if (is_carried(chosen))
        replace_carried(bounder, search, chosen);
    else
        for (int way = 0; way < 2; way++)
            take_choice(bounder, search, chosen, way);
}

// Twice the sum of `constant + slope * i` over the counters below `end`.
static Polynomial twice_sum_below(Polynomial end, Polynomial constant, Polynomial slope) {
    Polynomial rate =
        polynomial_add(polynomial_multiply(slope, polynomial_offset(end, -1)), 2, constant);
    return polynomial_multiply(end, rate);
}

// How far a FOR has moved a carried value, times `stride`, if each step is linear in the counter.
// That is how a packed triangle is walked.
static Polynomial distance_stepped(const OpPath *path, const Op *loop, Polynomial step,
                                   Polynomial stride) {
    Polynomial constant, left, slope = polynomial_split(step, loop_counter(loop), &constant);
    if (!polynomial_is_invariant(slope, loop) || !polynomial_is_invariant(constant, loop))
        return (Polynomial){.is_unknown = true};
    bool is_downward = loop->flags & OP_DOWNWARD;
    Polynomial now = polynomial_offset(polynomial_variable(loop_counter(loop)), is_downward);
    Polynomial twice = polynomial_subtract(
        twice_sum_below(now, constant, slope),
        twice_sum_below(exactly_along(path, op_operand(loop, is_downward)), constant, slope));
    Polynomial distance = polynomial_divide(polynomial_multiply(twice, stride),
                                            polynomial_constant(is_downward ? -2 : 2), &left);
    distance.is_unknown |= !polynomial_is_zero(left);
    return distance;
}

// Puts the closed form of a value that a FOR carries in its place, if it has one.
static bool close_carried(ByteBound *bound, const Value *value) {
    const Op *loop =
        value->kind == VALUE_ARGUMENT && is_carried(value) ? value->region->owner : NULL;
    if (!loop || loop->code != OP_FOR)
        return false;
    Carried carried = loop_carried(loop, value->position - loop_first_argument(loop));
    ByteBound closed = *bound;
    Polynomial step, stride = polynomial_constant(1);
    if (value == bound->base) {
        Address next = address_of(carried.next),
                first = address_along(bound->path, carried.initial);
        step = next.offset;
        step.is_unknown |= next.base != value;
        closed.base = first.base;
        closed.offset = polynomial_add(bound->offset, 1, first.offset);
    } else {
        step = polynomial_subtract(exact_polynomial_of(carried.next), polynomial_variable(value));
        stride = polynomial_split(bound->offset, value, &(Polynomial){0});
        closed.offset = polynomial_substitute(bound->offset, value,
                                              exactly_along(bound->path, carried.initial));
    }
    closed.offset =
        polynomial_add(closed.offset, 1, distance_stepped(bound->path, loop, step, stride));
    *bound = closed.offset.is_unknown ? *bound : closed;
    return !closed.offset.is_unknown;
}

// The counter of a loop that may break is carried, and the loop's test limits it.
static bool limit_carried(Bounder *bounder, Search *search, const Value *value) {
    FactList facts = is_carried(value) ? facts_about(bounder, search, value) : (FactList){0};
    Search before = *search;
    bool is_greatest =
        facts.count && seems_to_rise(bounder, before.bound.path,
                                     slope_in(before.bound.offset, value)) == before.bound.is_end;
    FOR_EACH (const Fact, fact, facts)
        if (go_to_limit(bounder, &search->bound, *fact, value, is_greatest)) {
            wants_greatest(bounder, before, value);
            return true;
        }
    return false;
}

// These ways keep a carried value's ties to the counters, so they come before those are replaced.
bool resolve_carried(Bounder *bounder, Search *search) {
    Polynomial offset = search->bound.offset;
    FOR_EACH_FACTOR (factor, offset)
        if (close_carried(&search->bound, *factor) || limit_carried(bounder, search, *factor))
            return true;
    return search->bound.base && close_carried(&search->bound, search->bound.base);
}
