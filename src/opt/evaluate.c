// evaluate.c: builds the ops of a polynomial, and of the run-time tests that a footprint leaves.
#include "opt/evaluate.h"

#include "opt/fold.h"

#include <assert.h>
#include <stdlib.h>

Value *evaluate_polynomial(Builder *b, Polynomial polynomial, const Type *type) {
    Value *sum = ir_zero(b->module, type);
    int first = 0; // One that is added, if there is any, reads best in front.
    while (first < polynomial.term_count && polynomial.terms[first].coefficient < 0)
        first++;
    for (int i = 0; i < polynomial.term_count; i++) {
        const Term *term = &polynomial.terms[(first + i) % polynomial.term_count];
        Value *product = ir_integer(b->module, type, llabs(term->coefficient));
        for (int k = 0; k < term->degree; k++)
            product = folded_binary(
                b, OP_MUL, folded_convert(b, (Value *)term->factors[k], sum->type), product);
        sum = folded_binary(b, term->coefficient < 0 ? OP_SUB : OP_ADD, sum, product);
    }
    return sum;
}

// The sum of the terms that have that sign, without it. It is computed in a type that holds it.
static Value *evaluate_side(Builder *b, Polynomial condition, int sign) {
    int64_t divisor = polynomial_common_divisor(condition, 0);
    Polynomial side = {0};
    const Type *wide = ir_type(b, TYPE_LONG_LONG), *type = wide;
    bool may_be_negative = false;
    for (int i = 0; i < condition.term_count; i++) {
        Term term = condition.terms[i];
        term.coefficient = sign * term.coefficient / divisor;
        if (term.coefficient < 0)
            continue;
        side.terms[side.term_count++] = term;
        for (int k = 0; k < term.degree; k++)
            if (!range_fits(type_range(term.factors[k]->type), wide))
                type = term.factors[k]->type;
            else
                may_be_negative |= value_range(term.factors[k]).low < 0;
    }
    // A sum that has wrapped then fails the test: it is huge on the left, and negative on the
    // right.
    Value *sum = evaluate_polynomial(b, side, type);
    return sign > 0 && may_be_negative ? folded_convert(b, sum, wide) : sum;
}

static Value *as_unsigned(Builder *b, Value *x, const Type *type) {
    return folded_convert(b, folded_maximum(b, x, ir_zero(b->module, x->type)), type);
}

Value *test_natural(Builder *b, Polynomial condition) {
    Value *lesser = evaluate_side(b, condition, -1), *greater = evaluate_side(b, condition, 1);
    if (!is_signed(greater->type))
        lesser = as_unsigned(b, lesser, greater->type);
    else if (!is_signed(lesser->type))
        greater = as_unsigned(b, greater, lesser->type);
    Value *holds = folded_binary(b, OP_LE, lesser, greater);
    FOR_EACH_FACTOR (factor, condition) {
        if (!may_stand_for_negative(*factor))
            continue;
        Value *most =
            ir_integer(b->module, (*factor)->type, (int64_t)(type_range((*factor)->type).high / 2));
        holds = folded_binary(b, OP_AND, holds, folded_binary(b, OP_LE, (Value *)*factor, most));
    }
    return holds;
}

// ---- Footprints ----

// The arithmetic is unsigned and so cannot overflow, since the accesses may never happen.
Value *evaluate_offset(Builder *b, Polynomial polynomial) {
    Value *offset = evaluate_polynomial(b, polynomial, ir_type(b, TYPE_SIZE));
    return folded_convert(b, offset, ir_type(b, TYPE_OFFSET));
}

// The one that is furthest in the direction of the comparison, if `counter` is zero or null.
static Value *furthest(Builder *b, Opcode comparison, PolynomialList bounds, const Value *counter) {
    Value *best = NULL;
    FOR_EACH (const Polynomial, bound, bounds) {
        Polynomial rest;
        polynomial_split(*bound, counter, &rest);
        Value *value = evaluate_offset(b, rest);
        best =
            best ? folded_select(b, folded_binary(b, comparison, value, best), value, best) : value;
    }
    assert(best);
    return best;
}

void measure_area(Builder *b, Footprint *footprint, Area *area) {
    if (area->start)
        return;
    Hull hull = loop_hull(footprint, area);
    area->start = ir_named(furthest(b, OP_LT, hull.starts, NULL), "start");
    area->end = ir_named(furthest(b, OP_GT, hull.ends, NULL), "end");
}

Value *measure_reach(Builder *b, Footprint *footprint, const Area *area, unsigned kinds) {
    Hull hull = iteration_hull(footprint, area, kinds);
    Polynomial length;
    find_stride(footprint, hull, &length);
    Value *start = furthest(b, OP_LT, hull.starts, loop_counter(footprint->loop));
    Value *end = furthest(b, OP_GT, hull.ends, loop_counter(footprint->loop));
    Value *one = ir_constant(b, start, 1);
    Value *stride = folded_maximum(b, evaluate_offset(b, length), one);
    Value *width = folded_maximum(b, folded_binary(b, OP_SUB, end, start), one);
    return folded_offset(b, folded_binary(b, OP_DIV, folded_offset(b, width, -1), stride), 1);
}

Value *test_apart(Builder *b, Footprint *footprint, Area *first, Area *second) {
    measure_area(b, footprint, first);
    measure_area(b, footprint, second);
    Value *operands[] = {first->base,  first->start,  first->end,
                         second->base, second->start, second->end};
    return op_result(ir_op(b, OP_APART, COUNT_OF(operands), operands));
}

Value *test_strides(Builder *b, const Footprint *footprint) {
    Value *hold = ir_bool(b->module, true);
    FOR_EACH (const Polynomial, stride, footprint->strides) {
        Value *length = evaluate_offset(b, *stride);
        hold = folded_binary(b, OP_AND, hold,
                             folded_binary(b, OP_GT, length, ir_constant(b, length, 0)));
    }
    return hold;
}
