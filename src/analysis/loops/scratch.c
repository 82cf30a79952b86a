// scratch.c: asks the footprint of a loop about one object of the points-to analysis.
//
// An object is scratch if, before any read, each iteration fills an extent of it that holds either
// the whole object or every byte that the loop writes. Needs numbered IR.
#include "analysis/loops/scratch.h"

typedef struct {
    Context *context;
    const PointsTo *points_to;
    const EffectTable *effects;
    const Op *loop;
    int object;
} ScratchQuestion;

static bool reads(const ScratchQuestion *question, const Op *op) {
    return bitset_has(&effects_of(question->effects, op)->reads, question->object);
}

static bool writes(const ScratchQuestion *question, const Op *op) {
    return bitset_has(&effects_of(question->effects, op)->clobbers, question->object);
}

// Adds the op's touches of the object. Fails if it has others, as a call does.
static bool add_touches_of(const ScratchQuestion *question, TouchList *touches, Op *op,
                           bool with_reads) {
    bool is_read = with_reads && reads(question, op), is_written = writes(question, op);
    TouchList own = {0};
    if (op->region_count || (!is_read && !is_written))
        return true;
    add_touches(question->context, &own, op);
    FOR_EACH (const Touch, touch, own)
        if (touch->kind == TOUCH_READS ? is_read : is_written)
            PUSH(question->context, *touches, *touch);
    return own.count > 0;
}

static bool find_touches(const ScratchQuestion *question, TouchList *touches, bool with_reads) {
    FOR_EACH_NESTED_OP (op, question->loop->regions[0])
        if (!add_touches_of(question, touches, op, with_reads))
            return false;
    return true;
}

// ---- What is surely filled ----

// Makes `*extent` the union of two that touch, or else keeps the first.
static void join(Extent *extent, Extent other) {
    if (!extent->base)
        *extent = other;
    else if (extent->base == other.base && polynomial_equal(extent->end, other.start))
        extent->end = other.end;
    else if (extent->base == other.base && polynomial_equal(other.end, extent->start))
        extent->start = other.start;
}

static bool starts_unset(const ScratchQuestion *question) {
    const Op *allocation = object_at(question->points_to, question->object)->allocation;
    if (!allocation || allocation->code == OP_CALLOC || allocation->code == OP_REALLOC ||
        (allocation->flags & OP_ZEROED))
        return false;
    FOR_EACH_NESTED_OP (op, op_function_body(question->loop))
        if (op->index < question->loop->index && !op->region_count && op != allocation &&
            op->code != OP_FORGET && writes(question, op))
            return false;
    return true;
}

static bool runs_within_same_range(const Op *op, const Op *loop) {
    for (; op; op = op_enclosing(op))
        if (op->code == OP_FOR && op_operand(op, 0) == op_operand(loop, 0) &&
            op_operand(op, 1) == op_operand(loop, 1))
            return true;
    return false;
}

// A negative count of rows of negative width fills nothing, though their product is positive. That
// is harmless if there is then nothing to read, or no read.
static bool may_only_seem_to_fill(const ScratchQuestion *question, const Op *rows, Extent row) {
    Context *context = question->context;
    if (is_at_most_in(context, rows, row.start, row.end) ||
        is_at_most_in(context, rows, polynomial_of(op_operand(rows, 0)),
                      polynomial_of(op_operand(rows, 1))) ||
        starts_unset(question))
        return false;
    FOR_EACH_NESTED_OP (op, question->loop->regions[0])
        if (!op->region_count && reads(question, op) && !runs_within_same_range(op, rows))
            return true;
    return false;
}

// Its base is null if there is none.
static Extent extent_filled_by(const ScratchQuestion *question, Op *op) {
    Extent extent = {0};
    TouchList touches = {0};
    if (op->code != OP_FOR || !writes(question, op)) {
        add_touches_of(question, &touches, op, false);
        bool fills = op->code == OP_STORE || op_is_copy_or_fill(op);
        return fills && touches.count ? extent_of(touches.items) : extent;
    }
    FOR_EACH_OP (inner, op->regions[0])
        join(&extent, extent_filled_by(question, inner));
    bool is_exact = extent.base && !ir_is_defined_within(extent.base, op) &&
                    !may_only_seem_to_fill(question, op, extent) && sweep_exactly(&extent, op) &&
                    polynomial_is_invariant(extent.start, op) &&
                    polynomial_is_invariant(extent.end, op);
    return is_exact ? extent : (Extent){0};
}

static bool stays_within(const ScratchQuestion *question, const Touch *touch, Extent filled) {
    Context *context = question->context;
    Footprint footprint = {context, .loop = question->loop};
    Extent own = extent_of(touch), widened;
    if (own.base != filled.base)
        return false;
    bool can_widen = find_iteration_extent(&footprint, touch, &widened);
    FOR_EACH (const Polynomial, stride, footprint.strides)
        can_widen = can_widen && is_at_most_in(context, touch->op, (Polynomial){0}, *stride);
    own = can_widen ? widened : own;
    return is_at_most_in(context, touch->op, filled.start, own.start) &&
           is_at_most_in(context, touch->op, own.end, filled.end);
}

static bool is_the_allocation(const ScratchQuestion *question, const Value *base) {
    const Op *allocation = object_at(question->points_to, question->object)->allocation;
    // In a loop, one allocation makes many blocks, and filling one says nothing of the others.
    for (const Op *op = allocation; op; op = op_enclosing(op))
        if (op_is_loop(op) && !op_contains(op, question->loop))
            return false;
    return allocation && base == op_result(allocation);
}

static bool hides_earlier_iterations(const ScratchQuestion *question, Extent filled) {
    if (!filled.base || !is_the_allocation(question, filled.base))
        return false;
    if (polynomial_is_zero(filled.start) &&
        polynomial_equal(filled.end, polynomial_of_bytes(op_allocated_bytes(filled.base->op))))
        return true;
    TouchList stores = {0};
    if (!polynomial_is_invariant(filled.start, question->loop) ||
        !polynomial_is_invariant(filled.end, question->loop) ||
        !find_touches(question, &stores, false))
        return false;
    FOR_EACH (const Touch, store, stores)
        if (!stays_within(question, store, filled))
            return false;
    return true;
}

static bool has_exposed_read(const ScratchQuestion *question, const Region *region) {
    Extent filled = {0};
    FOR_EACH_OP (op, region) {
        if (op->code == OP_FORGET && is_the_allocation(question, op_operand(op, 0)))
            return false;
        if (!reads(question, op)) {
            Extent extent = extent_filled_by(question, op);
            join(&filled, extent);
            if (hides_earlier_iterations(question, extent) ||
                (extent.base && hides_earlier_iterations(question, filled)))
                return false;
        } else if (!op->region_count || has_exposed_read(question, op->regions[0]) ||
                   (op->code == OP_IF && has_exposed_read(question, op->regions[1]))) {
            return true;
        }
    }
    return false;
}

// ---- Questions ----

static ScratchQuestion question_of(const Activity *activity, const Op *loop, int object) {
    return (ScratchQuestion){context_of(activity), activity->points_to, activity->effects, loop,
                             object};
}

static ConstOpList *tested_allocations(const Module *module, const Op *loop) {
    static const MemoTable tested = {sizeof(ConstOpList)};
    return side_record(module, &tested, loop);
}

void take_for_scratch(Module *module, const Op *loop, const Op *allocation) {
    ConstOpList *allocations = tested_allocations(module, loop);
    PUSH(module->context, *allocations, allocation);
}

bool is_unset_before(const Activity *activity, const Op *loop, int object) {
    ScratchQuestion question = question_of(activity, loop, object);
    return starts_unset(&question);
}

bool is_scratch(const Activity *activity, const Op *loop, int object) {
    const ConstOpList *tested = tested_allocations(activity->program->module, loop);
    FOR_EACH (const Op *const, allocation, *tested)
        if (*allocation == object_at(activity->points_to, object)->allocation)
            return true;
    ScratchQuestion question = question_of(activity, loop, object);
    return !has_exposed_read(&question, loop->regions[0]);
}

bool is_partitioned(const Activity *activity, const Op *loop, int object,
                    PolynomialList *conditions) {
    ScratchQuestion question = question_of(activity, loop, object);
    TouchList touches = {0};
    if (loop->code != OP_FOR || !find_touches(&question, &touches, true))
        return false;
    Footprint footprint = footprint_of(question.context, loop, touches);
    if (footprint.areas.count != 1)
        return footprint.areas.count == 0;
    const Area *area = footprint.areas.items;
    Runs iterations = iterations_of(question.context, loop);
    if (is_independent(distance_within(&iterations, area, TOUCH_ANY)))
        return true;
    if (!conditions || !area->is_bounded || !may_have_own_rows(&footprint, area))
        return false;
    iterations.assumed = gaps_between_rows(&footprint, iteration_hull(&footprint, area, TOUCH_ANY));
    FOR_EACH (const Polynomial, gap, iterations.assumed)
        PUSH(question.context, *conditions, *gap);
    return is_independent(distance_within(&iterations, area, TOUCH_ANY));
}
