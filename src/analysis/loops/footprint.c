// footprint.c: groups a loop's touches by base pointer, and bounds the bytes of each group.
//
// Each counter is taken to the ends of its range, as counters.h describes:
//
//     for j in [0, n): y[i * ld + j]    =>    bytes [8 * i * ld, 8 * i * ld + 8 * n) of y
//
// The signs of the strides are guessed, and left to be tested.
#include "analysis/loops/footprint.h"

#include <math.h>

// ---- Touches ----

static TouchKind kind_of(MemoryAction action) {
    if (action == MEMORY_ADD)
        return TOUCH_SUMS;
    return action == MEMORY_READ ? TOUCH_READS : TOUCH_WRITES;
}

void add_touches(Context *context, TouchList *touches, Op *op) {
    OpAccesses accesses = op_accesses(op);
    FOR_EACH (const OpAccess, access, accesses) {
        Place place = (access->is_scalar ? place_at : whole_place)(access->pointer);
        place.size = 0;
        PUSH(context, *touches,
             ((Touch){op, access->pointer, access->bytes, kind_of(access->action), place}));
    }
}

TouchList touches_within(Context *context, const Op *loop) {
    TouchList touches = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        add_touches(context, &touches, op);
    return touches;
}

bool may_share_object(Aliases *aliases, const Touch *write, const Touch *other) {
    if (other->kind != TOUCH_READS)
        return may_alias(aliases, &write->place, &other->place);
    MemoryEffect effect = {.op = write->op, .written = write->place, .writes = true};
    return effect_may_write(aliases, &effect, &other->place);
}

bool may_conflict(Aliases *aliases, const Touch *write, const Touch *other) {
    bool commute = write->kind == TOUCH_SUMS && other->kind == TOUCH_SUMS &&
                   write->place.type == other->place.type;
    return write->kind != TOUCH_READS && !commute && may_share_object(aliases, write, other);
}

Polynomial slice_offset(const Touch *touch, const Op *loop) {
    Polynomial offset = address_of(touch->pointer).offset, slice = {0};
    for (int i = 0; i < offset.term_count; i++) {
        Polynomial term = {{offset.terms[i]}, .term_count = 1};
        if (offset.terms[i].degree && polynomial_is_invariant(term, loop))
            slice = polynomial_add(slice, 1, term);
    }
    return slice;
}

// ---- Extents ----

Extent extent_of(const Touch *touch) {
    Address address = address_of(touch->pointer);
    return (Extent){address.base, address.offset,
                    polynomial_add(address.offset, 1, polynomial_of_bytes(touch->bytes))};
}

static Range polynomial_range(Polynomial polynomial) {
    static const Range any = {-INFINITY, INFINITY};
    Range sum = {0, 0};
    for (const Term *term = polynomial.terms; term < polynomial.terms + polynomial.term_count;
         term++) {
        Range product = {term->coefficient, term->coefficient};
        for (int k = 0; k < term->degree; k++) {
            if (may_stand_for_negative(term->factors[k]))
                return any;
            product = binary_range(OP_MUL, product, value_range(term->factors[k]));
        }
        sum = binary_range(OP_ADD, sum, product);
    }
    return polynomial_is_modest(polynomial) ? sum : any;
}

Range bytes_within_reach(Extent extent) {
    return (Range){polynomial_range(extent.start).low, polynomial_range(extent.end).high - 1};
}

bool sweep_exactly(Extent *extent, const Op *loop) {
    Polynomial rest, stride = polynomial_split(extent->start, loop_counter(loop), &rest);
    Polynomial width = polynomial_subtract(extent->end, extent->start);
    bool rises = polynomial_equal(stride, width);
    const Value *first = op_operand(loop, 0); // If it wraps, the loop does not run.
    if ((!rises && !polynomial_equal(polynomial_negate(stride), width)) ||
        !polynomial_equal(polynomial_of(first), exact_polynomial_of(first)))
        return false;
    extent->start = at_end_of(extent->start, loop, !rises);
    extent->end = at_end_of(extent->end, loop, rises);
    return true;
}

// ---- Bounds ----

void add_extreme(Context *context, PolynomialList *bounds, Polynomial bound, bool is_greatest) {
    FOR_EACH (Polynomial, other, *bounds) {
        int64_t lead = 0;
        if (!differ_by_constant(bound, *other, &lead))
            continue;
        if ((lead > 0) == is_greatest)
            *other = bound;
        return;
    }
    PUSH(context, *bounds, bound);
}

// Takes the counters of the inner loops out of a bound. Fails unless it is then linear in the
// outer loop's counter, and otherwise known before that loop.
static bool widen_bound(Footprint *footprint, const Op *op, Polynomial *bound, bool is_greatest) {
    for (const Op *loop = op_enclosing(op); loop != op_enclosing(footprint->loop);
         loop = op_enclosing(loop)) {
        if (loop->code != OP_FOR)
            continue;
        Polynomial stride = polynomial_magnitude(stride_in(*bound, loop));
        if (!is_known_before(stride, footprint->loop))
            return false;
        if (!polynomial_is_natural(stride))
            add_extreme(footprint->context, &footprint->strides, stride, false);
        if (loop == footprint->loop)
            return is_known_before(extreme_over(*bound, loop, is_greatest), loop);
        *bound = extreme_over(*bound, loop, is_greatest);
    }
    return is_known_before(*bound, footprint->loop);
}

// A touch of a small variable is at worst of all of it.
static bool widen_to_variable(Extent *extent) {
    enum { LARGEST = 1 << 16 };
    const Value *base = extent->base;
    int64_t size = type_size(base->type->element);
    *extent = (Extent){base, .end = polynomial_constant(size)};
    return (base->kind == VALUE_GLOBAL || ir_defined_by(base, OP_VARIABLE)) && size > 0 &&
           size <= LARGEST;
}

// A hull is worked out in the width of a pointer, where a narrower unsigned number would not wrap.
static void assume_no_wrap(Footprint *footprint, Polynomial bound) {
    FOR_EACH_FACTOR (factor, bound) {
        int64_t size = type_size((*factor)->type);
        if (may_stand_for_negative(*factor) && size < (int64_t)sizeof(int64_t) &&
            !ir_is_defined_within(*factor, footprint->loop))
            add_extreme(
                footprint->context, &footprint->strides,
                polynomial_subtract(polynomial_constant(INT32_MAX), polynomial_variable(*factor)),
                false);
    }
}

bool find_iteration_extent(Footprint *footprint, const Touch *touch, Extent *extent) {
    *extent = extent_of(touch);
    if (!widen_bound(footprint, touch->op, &extent->start, false) ||
        !widen_bound(footprint, touch->op, &extent->end, true))
        return widen_to_variable(extent);
    assume_no_wrap(footprint, extent_of(touch).start);
    return true;
}

// ---- Areas ----

AreaList areas_of(Context *context, TouchList touches) {
    AreaList areas = {0};
    FOR_EACH (const Touch, touch, touches) {
        Value *base = (Value *)address_of(touch->pointer).base;
        int i = 0;
        while (i < areas.count && areas.items[i].base != base)
            i++;
        if (i == areas.count)
            PUSH(context, areas, ((Area){.base = base}));
        areas.items[i].kinds |= touch->kind;
        PUSH(context, areas.items[i].touches, *touch);
    }
    return areas;
}

Footprint footprint_of(Context *context, const Op *loop, TouchList touches) {
    Footprint footprint = {context, loop, .areas = areas_of(context, touches)};
    FOR_EACH (Area, area, footprint.areas) {
        area->is_bounded = !ir_is_defined_within(area->base, loop);
        for (int i = 0; area->is_bounded && i < area->touches.count; i++)
            area->is_bounded =
                find_iteration_extent(&footprint, &area->touches.items[i], &(Extent){0});
    }
    footprint.strides.count = 0; // Only the hulls that are asked for need theirs tested.
    return footprint;
}

static Hull hull_of(Footprint *footprint, const Area *area, unsigned kinds, bool is_of_loop) {
    Hull hull = {0};
    FOR_EACH (const Touch, touch, area->touches) {
        Extent extent;
        if (!(touch->kind & kinds) || !find_iteration_extent(footprint, touch, &extent))
            continue;
        if (is_of_loop) {
            extent.start = extreme_over(extent.start, footprint->loop, false);
            extent.end = extreme_over(extent.end, footprint->loop, true);
        }
        add_extreme(footprint->context, &hull.starts, extent.start, false);
        add_extreme(footprint->context, &hull.ends, extent.end, true);
    }
    return hull;
}

Hull iteration_hull(Footprint *footprint, const Area *area, unsigned kinds) {
    return hull_of(footprint, area, kinds, false);
}

Hull loop_hull(Footprint *footprint, const Area *area) {
    return hull_of(footprint, area, TOUCH_ANY, true);
}

// ---- Rows ----

bool find_stride(const Footprint *footprint, Hull hull, Polynomial *stride) {
    Polynomial first = stride_in(hull.starts.items[0], footprint->loop);
    *stride = polynomial_magnitude(first);
    for (int i = 0; i < 2; i++)
        FOR_EACH (const Polynomial, bound, *(i ? &hull.ends : &hull.starts))
            if (!polynomial_equal(stride_in(*bound, footprint->loop), first))
                return false;
    return !polynomial_is_zero(first);
}

PolynomialList gaps_between_rows(const Footprint *footprint, Hull hull) {
    PolynomialList gaps = {0};
    FOR_EACH (const Polynomial, start, hull.starts) {
        Polynomial stride = polynomial_magnitude(stride_in(*start, footprint->loop));
        FOR_EACH (const Polynomial, end, hull.ends) {
            Polynomial gap = polynomial_subtract(polynomial_add(*start, 1, stride), *end);
            add_extreme(footprint->context, &gaps, extreme_over(gap, footprint->loop, false),
                        false);
        }
    }
    return gaps;
}

bool may_have_own_rows(Footprint *footprint, const Area *area) {
    PolynomialList gaps = gaps_between_rows(footprint, iteration_hull(footprint, area, TOUCH_ANY));
    FOR_EACH (const Polynomial, gap, gaps) {
        bool may_be_positive = gap->term_count == 0;
        for (int i = 0; i < gap->term_count; i++)
            may_be_positive |= gap->terms[i].coefficient > 0;
        if (!may_be_positive)
            return false;
    }
    return true;
}
