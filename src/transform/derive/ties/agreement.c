// agreement.c: settles what it can by folding, and leaves the rest to a test at run time.
//
//   known to be equal     model - value == 0, which fails only if one is not finite
//   known to differ       no test, and no graft
//   anything else         |model - value| is within the rounding of the two
#include "transform/derive/ties/tie.h"

#include "analysis/slice.h"
#include "opt/fold.h"
#include "transform/derive/rules.h"

#include <math.h>

enum { TOLERATED_DIGITS = 2, STEPS_OF_ERROR = 3 };

// 1e-13 for a double, and 1e-5 for a float or a double that was one.
static long double tolerance_for(const Value *model) {
    const Type *type = ir_before_casts(model)->type;
    if (!is_float(type) || type_digits(type) > type_digits(model->type))
        type = model->type;
    return powl(10, TOLERATED_DIGITS - floorl(type_digits(type) * log10l(2)));
}

// Whether the value varies independently of the tested ones. It then equals a constant only by
// accident. Memory is left out, as the model may have put anything there.
static bool is_free_at(Tie *tie, Value *value) {
    ValueList slice = slice_of(tie->context, value, SLICE_FLOATS);
    FOR_EACH (Value *const, input, slice) {
        const Op *load = ir_defined_by(*input, OP_LOAD);
        if (load && ir_before_moves(op_operand(load, 0))->kind != VALUE_ARGUMENT)
            return false;
    }
    return is_varied(tie->activity->graph, value) && !moves_with(tie, value);
}

// The caller has simplified both with `at_tie`.
static bool surely_differ(Tie *tie, Value *value, Value *model) {
    if (value->kind == VALUE_UNDEFINED || model->kind == VALUE_UNDEFINED)
        return true;
    if (model->kind == VALUE_FLOAT && value->kind == VALUE_FLOAT)
        return !(fabsl(model->real - value->real) <=
                 tolerance_for(model) * (value->real == 0 ? 1 : fabsl(value->real)));
    const Value *constant = model->kind == VALUE_FLOAT ? model : value;
    if (constant->kind != VALUE_FLOAT)
        return false;
    return !isfinite(constant->real) || (constant == value && is_free_at(tie, model));
}

// The size against which rounding has to be judged where the last few steps cancel.
static Value *error_scale(Builder *b, Value *value, int steps) {
    Value *scale = folded_unary(b, OP_FABS, value);
    const Op *op = value->kind == VALUE_RESULT && op_is_pure(value->op) ? value->op : NULL;
    for (int i = 0; op && steps > 0 && i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        if (ir_is_constant(operand) || operand->type != value->type || !has_partial(op, i))
            continue;
        Partial partial = partial_of(b, op, i, value->position);
        Value *share = apply_partial(b, partial, error_scale(b, operand, steps - 1), true);
        scale = ir_add(b, scale, ir_unary(b, OP_FABS, share));
    }
    return scale;
}

// An infinity on either side gives NaN, and so fails.
static Value *is_within_rounding(Builder *b, Value *value, Value *model) {
    bool may_cancel =
        ir_is_real(value, 0) || ir_defined_by(model, OP_ADD) || ir_defined_by(model, OP_SUB);
    Value *scale =
        may_cancel ? error_scale(b, model, STEPS_OF_ERROR) : folded_unary(b, OP_FABS, value);
    Value *allowance = folded_binary(b, OP_MUL, ir_constant(b, value, tolerance_for(model)), scale);
    Value *distance = ir_unary(b, OP_FABS, folded_binary(b, OP_SUB, model, value));
    return ir_binary(b, OP_LE, ir_sub(b, distance, allowance), ir_constant(b, value, 0));
}

// What `model` adds to `value` or takes from it, or null if it is not made that way.
static Value *increment_of(const Value *value, const Value *model) {
    const Op *op = model->op;
    if (!op || ir_is_constant(value) || (op->code != OP_ADD && op->code != OP_SUB))
        return NULL;
    if (ir_is_spelled_alike(op_operand(op, 0), value))
        return op_operand(op, 1);
    return op->code == OP_ADD && ir_is_spelled_alike(op_operand(op, 1), value) ? op_operand(op, 0)
                                                                               : NULL;
}

Value *agrees(Tie *tie, Builder *b, Value *value, Value *model) {
    Value *increment = increment_of(value, model);
    Value *own = increment ? ir_constant(b, value, 0) : at_tie(tie, value);
    Value *other = at_tie(tie, increment ? increment : model);
    if (value == model || surely_differ(tie, own, other))
        return NULL;
    Value *condition = NULL;
    if (ir_is_spelled_alike(own, other))
        condition = folded_compare(
            b, OP_EQ, increment ? increment : folded_binary(b, OP_SUB, model, value), 0);
    else
        condition = is_within_rounding(b, value, model);
    if (!ir_is_constant(condition))
        condition->name = "agrees";
    return condition;
}

static Value *grafted(Builder *b, Value *condition, Value *value, Value *model) {
    Value *result = ir_binary(b, OP_GRAFT, value, ir_select(b, condition, model, value));
    result->index = model->index;
    return result;
}

// If the model adds a term to the value, the result is `value - graft(0, -term)`. Reverse mode can
// fuse such a sum, and subtracting zero changes no bit.
Value *with_model(Tie *tie, Builder *b, Value *value, Value *model) {
    Value *condition = agrees(tie, b, value, model);
    Value *increment = condition ? increment_of(value, model) : NULL;
    if (!increment)
        return condition ? grafted(b, condition, value, model) : value;
    Value *decrement = model->op->code == OP_ADD ? ir_neg(b, increment) : increment;
    Value *result = ir_sub(b, value, grafted(b, condition, ir_constant(b, value, 0), decrement));
    result->index = model->index;
    return result;
}
