// overlap.c: tests at run time that the memory behind different pointers is apart, where that is
// not known. If it is not apart, the loop runs one iteration at a time.
#include "schedule/lanes/draft.h"

#include "opt/evaluate.h"
#include "opt/fold.h"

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
    const Op *loop = op_enclosing(inner.loop);
    if (!loop || loop->code != OP_FOR)
        return inner;
    Footprint outer = footprint_of(inner.context, loop, touches);
    for (int i = 0; i < inner.areas.count; i++)
        if (inner.areas.items[i].is_bounded && !outer.areas.items[i].is_bounded)
            return inner;
    return widest_footprint(outer, touches);
}

static bool has_rows(const Area *area) {
    FOR_EACH (const Touch, touch, area->touches) {
        Polynomial offset = address_of(touch->pointer).offset;
        for (int i = 0; i < offset.term_count; i++)
            if (offset.terms[i].degree > 1)
                return true;
    }
    return false;
}

// Telling rows apart takes the loop's own bounds, which a draft in lanes no longer shows.
static PointerSet *partitioned_matrices(const Footprint *footprint) {
    PointerSet *bases = NULL;
    Runs iterations = iterations_of(footprint->context, footprint->loop);
    iterations.sums_commute = true;
    FOR_EACH (const Area, area, footprint->areas)
        if (area->kinds != TOUCH_READS && area->kinds != TOUCH_SUMS && has_rows(area) &&
            is_independent(distance_within(&iterations, area, TOUCH_ANY)))
            pointer_set_add(footprint->context, &bases, area->base);
    return bases;
}

OverlapTest test_overlap(Module *module, Op *loop) {
    OverlapTest test = {0};
    TouchList touches = touches_within(module->context, loop);
    Footprint footprint = footprint_of(module->context, loop, touches);
    if (footprint.areas.count > MOST_AREAS)
        return test;
    test.partitioned = partitioned_matrices(&footprint);
    footprint = widest_footprint(footprint, touches);
    Aliases aliases = {.context = module->context};
    Builder b = builder_before(module, (Op *)footprint.loop);
    FOR_EACH (Area, area, footprint.areas) {
        if (!area->is_bounded)
            continue;
        for (Area *other = footprint.areas.items; other < area; other++) {
            if (!other->is_bounded || !need_test(&aliases, area, other))
                continue;
            Value *is_apart = test_apart(&b, &footprint, area, other);
            test.condition =
                test.condition ? ir_binary(&b, OP_AND, test.condition, is_apart) : is_apart;
        }
        PUSH(module->context, test.bases, area->base);
    }
    if (test.condition)
        test.condition = ir_named(
            folded_binary(&b, OP_AND, test.condition, test_strides(&b, &footprint)), "are_apart");
    return test;
}
