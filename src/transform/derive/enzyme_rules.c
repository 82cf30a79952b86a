// enzyme_rules.c: the rows of `rules.def` that `adc expand` overrides.
#include "transform/derive/rules.h"

static Value *sign_bit(Builder *b, Value *x) {
    return ir_binary(b, OP_COPYSIGN, ir_constant(b, x, 1), x);
}

static Partial unless_first_is_zero(Builder *b, const Op *op, int operand) {
    Partial partial = partial_of(b, op, operand, 0);
    partial.condition = ir_compare_with_zero(b, OP_NE, op_operand(op, 0));
    return partial;
}

Partial enzyme_partial_of(Builder *b, const Op *op, int operand, int result) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    switch (op->code) {
    case OP_SQRT:
        return unless_first_is_zero(b, op, operand);
    case OP_POW:
        return operand == 1 ? unless_first_is_zero(b, op, operand) : partial_of(b, op, 0, 0);
    case OP_FABS:
        return (Partial){.factor = ir_select(b, ir_compare_with_zero(b, OP_LT, x),
                                             ir_constant(b, x, -1), ir_constant(b, x, 1))};
    case OP_COPYSIGN: {
        Value *old_sign = sign_bit(b, x);
        return (Partial){.factor = ir_mul(b, old_sign, sign_bit(b, y))};
    }
    case OP_FMIN:
        return (Partial){.condition = ir_binary(b, operand == 1 ? OP_EQ : OP_NE, op_result(op), y)};
    case OP_FDIM:
        return (Partial){.condition = ir_binary(b, OP_GE, x, y), .is_negative = operand == 1};
    default:
        return partial_of(b, op, operand, result);
    }
}
