// partials.c: an op's partials and tangents, with the guards that its subject has placed.
#include "transform/derive/sweeps/partials.h"

#include "analysis/numbers/extremes.h"

#include <math.h>

Partial chosen_partial(const Subject *subject, Builder *b, const Op *op, const Op *copy,
                       int operand, int result) {
    if (subject->activity->question->follows_enzyme)
        return enzyme_partial_of(b, copy, operand, result);
    if (!holds_root_at_tie(subject->guards, op))
        return partial_of(b, copy, operand, result);
    Value *bound = op_operand(copy, 1 - operand);
    return (Partial){.condition = ir_binary(b, OP_NE, op_result(copy), bound)};
}

Partial guarded_partial(const Subject *subject, Partial partial, const Op *op, int operand) {
    ZeroGuard guard = guard_of_operand(subject->guards, op, operand);
    partial.keeps_zero_seed |= guard.keeps_zero_seed;
    partial.keeps_zero_factor |= guard.keeps_zero_factor;
    return partial;
}

// ---- Tangents ----

Value *add_tangents(Builder *b, Value *first, Value *second) {
    if (first && second)
        return ir_binary(b, OP_SUM, first, second);
    return first ? first : second;
}

Value *tangent_share(Builder *b, Partial partial, Value *tangent, bool strong_zero) {
    partial.divides_last = false; // A tangent over its own operand tends to stay in range.
    Value *share = apply_partial(b, partial, tangent, strong_zero);
    return ir_zero_unless(b, partial.condition, share);
}

// Zero, unless the operand has moved off a pole or lies behind one that has. Null is zero.
static Value *trace_of_pole(const Subject *subject, Builder *b, const Use *use, Value *operand,
                            Value *tangent) {
    if (!tangent)
        return NULL;
    if (!is_pole(use->user, use->position))
        return is_behind_pole(subject->guards, use->value) ? ir_sub(b, tangent, tangent) : NULL;
    Value *is_at_pole = ir_binary(b, OP_EQ, operand, ir_constant(b, operand, 0));
    Value *slope =
        ir_select(b, is_at_pole, ir_constant(b, operand, INFINITY), ir_constant(b, operand, 0));
    return apply_partial(b, (Partial){.factor = slope}, tangent, true);
}

Value *guarded_tangent(const Subject *subject, Builder *b, const Op *op, const Op *copy,
                       Value *const *tangents, Value *tangent) {
    if (!tangent || !drops_infinite_tangent(subject->guards, op))
        return tangent;
    Value *if_infinite = NULL;
    for (int i = 0; i < op->operands.count; i++) {
        Value *trace =
            trace_of_pole(subject, b, op->operands.items[i], op_operand(copy, i), tangents[i]);
        if_infinite =
            add_tangents(b, if_infinite, trace ? ir_convert(b, trace, tangent->type) : NULL);
    }
    Value *size = ir_unary(b, OP_FABS, op_result(copy));
    return ir_select(b, ir_binary(b, OP_EQ, size, ir_constant(b, size, INFINITY)),
                     if_infinite ? if_infinite : ir_zero(b->module, tangent->type), tangent);
}
