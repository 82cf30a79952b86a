// overlap.c: tests at run time that the memory behind different pointers is apart, where that is
// not known. If it is not apart, the loop runs one iteration at a time.
#include "schedule/lanes/draft.h"

#include "opt/evaluate.h"
#include "opt/fold.h"
#include "opt/motion.h"

enum { MOST_AREAS = 16 };

static bool need_test(Aliases *aliases, const Area *first, const Area *second) {
    FOR_EACH (const Touch, x, first->touches)
        FOR_EACH (const Touch, y, second->touches)
            if (may_conflict(aliases, x, y) || may_conflict(aliases, y, x))
                return true;
    return false;
}

// The footprint of the outermost loop around this one for which a single test of overlap will do.
static Footprint widest_footprint(Footprint inner, TouchList touches) {
    const Op *loop = op_innermost_loop(op_enclosing(inner.loop));
    if (!loop || loop->code != OP_FOR)
        return inner;
    for (const Op *op = op_enclosing(inner.loop); op != loop; op = op_enclosing(op))
        if (!is_fixed_in(op_operand(op, 0), loop)) // The branch may keep the rows from overlapping.
            return inner;
    Footprint outer = footprint_of(inner.context, loop, touches);
    for (int i = 0; i < inner.areas.count; i++)
        if (inner.areas.items[i].is_bounded && !outer.areas.items[i].is_bounded)
            return inner;
    return widest_footprint(outer, touches);
}

static void require(Builder *b, OverlapTest *test, Value *condition) {
    test->condition =
        test->condition ? ir_binary(b, OP_AND, test->condition, condition) : condition;
}

// ---- Rows and slices of one array ----

static AreaList slices_of(Context *context, const Area *area, const Op *loop) {
    AreaList slices = {0};
    PolynomialList starts = {0};
    FOR_EACH (const Touch, touch, area->touches) {
        Polynomial start = slice_offset(touch, loop);
        int i = 0;
        while (i < starts.count && !polynomial_equal(starts.items[i], start))
            i++;
        if (i == MOST_AREAS)
            return (AreaList){0};
        if (i == starts.count) {
            PUSH(context, starts, start);
            PUSH(context, slices, ((Area){.base = area->base, .is_bounded = area->is_bounded}));
        }
        slices.items[i].kinds |= touch->kind;
        PUSH(context, slices.items[i].touches, *touch);
    }
    return slices;
}

// Columns interleave, so a test of their hulls would always fail.
static bool lies_in_one_piece(Footprint *footprint, const Area *slice) {
    Polynomial stride;
    Hull hull = iteration_hull(footprint, slice, TOUCH_ANY);
    return !find_stride(footprint, hull, &stride) || polynomial_is_natural(stride);
}

// Whether no two iterations depend on each other through the area, given the tests that this adds.
// Telling rows apart takes the loop's own bounds, which a draft in lanes no longer shows.
static bool separate_slices(Builder *b, OverlapTest *test, Footprint *footprint, const Area *area) {
    Runs iterations = iterations_of(footprint->context, footprint->loop);
    iterations.sums_commute = true;
    AreaList slices = slices_of(footprint->context, area, footprint->loop);
    if (slices.count < 2 || area->kinds == TOUCH_READS || area->kinds == TOUCH_SUMS)
        return false;
    if (is_independent(distance_within(&iterations, area, TOUCH_ANY)))
        return true;
    FOR_EACH (const Area, slice, slices)
        if (!slice->is_bounded || !lies_in_one_piece(footprint, slice) ||
            !is_independent(distance_within(&iterations, slice, TOUCH_ANY)))
            return false;
    Aliases aliases = {.context = footprint->context};
    FOR_EACH (Area, slice, slices)
        for (Area *other = slices.items; other < slice; other++)
            if (need_test(&aliases, slice, other))
                require(b, test, test_apart(b, footprint, slice, other));
    require(b, test, test_strides(b, footprint));
    return true;
}

// ---- Different arrays ----

static OverlapTest build_test(Module *module, Context *scratch, Op *loop) {
    OverlapTest test = {0};
    TouchList touches = touches_within(scratch, loop);
    Footprint footprint = footprint_of(scratch, loop, touches);
    if (footprint.areas.count > MOST_AREAS)
        return test;
    Footprint outer = widest_footprint(footprint, touches);
    Aliases aliases = {.context = scratch};
    Builder b = builder_before(module, (Op *)outer.loop);
    FOR_EACH (Area, area, outer.areas) {
        if (!area->is_bounded)
            continue;
        for (Area *other = outer.areas.items; other < area; other++)
            if (other->is_bounded && need_test(&aliases, area, other))
                require(&b, &test, test_apart(&b, &outer, area, other));
        PUSH(module->context, test.bases, area->base);
    }
    if (test.condition)
        test.condition = ir_named(
            folded_binary(&b, OP_AND, test.condition, test_strides(&b, &outer)), "are_apart");
    b = builder_before(module, loop);
    footprint = footprint_of(scratch, loop, touches);
    FOR_EACH (const Area, area, footprint.areas)
        if (separate_slices(&b, &test, &footprint, area))
            pointer_set_add(module->context, &test.partitioned, area->base);
    return test;
}

OverlapTest test_overlap(Module *module, Op *loop) {
    Context *scratch = scratch_open(module->context);
    OverlapTest test = build_test(module, scratch, loop);
    scratch_close(scratch);
    return test;
}
