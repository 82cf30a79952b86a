// scratch.c: compares the ranges of bytes that a loop's body reads and writes.
//
// An object is scratch if, before any read, each iteration fills a span of it that holds either
// the whole object or every byte that the loop writes. Needs numbered IR.
#include "analysis/loops/scratch.h"

#include "analysis/loops/polynomial.h"

// The bytes [start, start + length) from `base`, which is null if they are not known.
typedef struct {
    const Value *base;
    Polynomial start, length;
} Span;

typedef struct {
    const PointsTo *points_to;
    const EffectTable *effects;
    const Op *loop;
    int object;
} Subject;

static const Effects *effects_in(const Subject *subject, const Op *op) {
    return effects_of(subject->effects, op);
}

static bool reads(const Subject *subject, const Op *op) {
    return bitset_has(&effects_in(subject, op)->reads, subject->object);
}

static bool writes(const Subject *subject, const Op *op) {
    return bitset_has(&effects_in(subject, op)->clobbers, subject->object);
}

static Polynomial end_of(Span span) { return polynomial_add(span.start, 1, span.length); }

static Span span_of_access(const Op *op) {
    bool is_block = op->code == OP_COPY || op->code == OP_FILL;
    if (!is_block && op->code != OP_STORE && op->code != OP_LOAD)
        return (Span){0};
    Address address = address_of(op_operand(op, 0));
    return (Span){address.base, address.offset,
                  is_block ? polynomial_of(op_operand(op, 2))
                           : polynomial_constant(type_size(op_operand(op, 0)->type->element))};
}

// The span that a FOR's iterations make together, if each one's follows the last with no gap.
static Span sweep_exactly(Span span, const Op *loop) {
    Polynomial rest;
    Polynomial stride = polynomial_split(span.start, loop_counter(loop), &rest);
    if (!polynomial_equal(stride, span.length) || !polynomial_is_invariant(rest, loop) ||
        !polynomial_is_invariant(stride, loop) || ir_is_defined_within(span.base, loop))
        return (Span){0};
    Polynomial lower = polynomial_of(op_operand(loop, 0));
    Polynomial count = polynomial_add(polynomial_of(op_operand(loop, 1)), -1, lower);
    return (Span){span.base, polynomial_add(rest, 1, polynomial_multiply(stride, lower)),
                  polynomial_multiply(stride, count)};
}

// Makes `*span` the union of two that touch, or else keeps the first.
static void join(Span *span, Span other) {
    if (!span->base) {
        *span = other;
    } else if (span->base == other.base && polynomial_equal(end_of(*span), other.start)) {
        span->length = polynomial_add(span->length, 1, other.length);
    } else if (span->base == other.base && polynomial_equal(end_of(other), span->start)) {
        span->start = other.start;
        span->length = polynomial_add(span->length, 1, other.length);
    }
}

// A span that the op surely writes in full.
static Span span_filled_by(const Subject *subject, const Op *op) {
    if (!writes(subject, op))
        return (Span){0};
    if (op->code != OP_FOR)
        return span_of_access(op);
    Span span = {0};
    FOR_EACH_OP (inner, op->regions[0])
        join(&span, span_filled_by(subject, inner));
    return span.base ? sweep_exactly(span, op) : span;
}

static bool is_at_least(Polynomial first, Polynomial second) {
    return polynomial_is_natural(polynomial_add(first, -1, second));
}

// The least or greatest value that `bound` takes as the FORs between `op` and `top` run.
static Polynomial extreme(Polynomial bound, const Op *op, const Op *top, bool is_greatest) {
    for (const Op *loop = op_enclosing(op); loop != top; loop = op_enclosing(loop)) {
        if (loop->code != OP_FOR)
            continue;
        Polynomial rest;
        Polynomial stride = polynomial_split(bound, loop_counter(loop), &rest);
        Polynomial last =
            polynomial_add(polynomial_of(op_operand(loop, 1)), -1, polynomial_constant(1));
        bool rises = !stride.is_unknown;
        for (int i = 0; i < stride.term_count; i++)
            rises &= stride.terms[i].coefficient > 0 && stride.terms[i].degree == 0;
        if (!rises)
            return (Polynomial){.is_unknown = true};
        Polynomial counter = is_greatest ? last : polynomial_of(op_operand(loop, 0));
        bound = polynomial_add(rest, 1, polynomial_multiply(stride, counter));
    }
    return bound;
}

static bool stays_within(const Op *access, const Op *top, Span span) {
    Span own = span_of_access(access);
    return own.base == span.base && access->code != OP_COPY &&
           is_at_least(extreme(own.start, access, top, false), span.start) &&
           is_at_least(end_of(span), extreme(end_of(own), access, top, true));
}

static Polynomial size_of_allocation(const Op *allocation) {
    Polynomial element = polynomial_constant(type_size(op_result(allocation)->type->element));
    switch (allocation->code) {
    case OP_VARIABLE:
        return element;
    case OP_STACK_ARRAY:
        return polynomial_multiply(element, polynomial_of(op_operand(allocation, 0)));
    case OP_MALLOC:
        return polynomial_of(op_operand(allocation, 0));
    case OP_CALLOC:
        return polynomial_multiply(polynomial_of(op_operand(allocation, 0)),
                                   polynomial_of(op_operand(allocation, 1)));
    default:
        return polynomial_of(op_operand(allocation, 1));
    }
}

static bool is_the_allocation(const Subject *subject, const Value *base) {
    const Op *allocation = object_at(subject->points_to, subject->object)->allocation;
    // In a loop, one allocation makes many blocks, and filling one says nothing of the others.
    for (const Op *op = allocation; op; op = op_enclosing(op))
        if (op_is_loop(op) && !op_contains(op, subject->loop))
            return false;
    return allocation && base == op_result(allocation);
}

static bool hides_earlier_iterations(const Subject *subject, Span filled) {
    if (!filled.base || !is_the_allocation(subject, filled.base))
        return false;
    if (polynomial_equal(filled.start, (Polynomial){0}) &&
        polynomial_equal(filled.length, size_of_allocation(filled.base->op)))
        return true;
    if (!polynomial_is_invariant(end_of(filled), subject->loop) ||
        !polynomial_is_invariant(filled.start, subject->loop))
        return false;
    FOR_EACH_NESTED_OP (op, subject->loop->regions[0])
        if (!op->region_count && writes(subject, op) && !stays_within(op, subject->loop, filled))
            return false;
    return true;
}

static bool starts_afresh(const Subject *subject, const Op *op) {
    return op->code == OP_FORGET && is_the_allocation(subject, op_operand(op, 0));
}

static bool has_exposed_read(const Subject *subject, const Region *region) {
    Span filled = {0};
    FOR_EACH_OP (op, region) {
        if (starts_afresh(subject, op))
            return false;
        if (!reads(subject, op)) {
            Span span = span_filled_by(subject, op);
            join(&filled, span);
            if (hides_earlier_iterations(subject, span) ||
                (span.base && hides_earlier_iterations(subject, filled)))
                return false;
        } else if (!op->region_count || has_exposed_read(subject, op->regions[0]) ||
                   (op->code == OP_IF && has_exposed_read(subject, op->regions[1]))) {
            return true;
        }
    }
    return false;
}

bool is_scratch(const PointsTo *points_to, const EffectTable *effects, const Op *loop, int object) {
    Subject subject = {points_to, effects, loop, object};
    return !has_exposed_read(&subject, loop->regions[0]);
}

// The row that the first write of the object belongs to: a span as long as the counter's stride.
static Span row_of(const Op *access, const Op *loop) {
    Span span = span_of_access(access);
    if (!span.base || ir_is_defined_within(span.base, loop))
        return (Span){0};
    Polynomial rest;
    span.start = extreme(span.start, access, loop, false);
    span.length = polynomial_split(span.start, loop_counter(loop), &rest);
    bool is_regular =
        polynomial_is_invariant(span.length, loop) && polynomial_is_invariant(rest, loop);
    return is_regular ? span : (Span){0};
}

bool is_partitioned(const PointsTo *points_to, const EffectTable *effects, const Op *loop,
                    int object) {
    Subject subject = {points_to, effects, loop, object};
    if (loop->code != OP_FOR)
        return false;
    Span row = {0};
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (!row.base && !op->region_count && writes(&subject, op))
            row = row_of(op, loop);
    FOR_EACH_NESTED_OP (op, loop->regions[0])
        if (!op->region_count && (reads(&subject, op) || writes(&subject, op)) &&
            !(row.base && stays_within(op, loop, row)))
            return false;
    return true;
}
