// warp.c: builds and reads the ops of a warp.
#include "ir/warp.h"

#include <limits.h>
#include <string.h>

// AMD's names from gfx1000 on have four digits.
int target_warp_size(const Target *target) {
    if (target->dialect == DIALECT_CUDA)
        return NARROW_WARP;
    if (target->dialect != DIALECT_HIP || !target->arch)
        return 0;
    return strlen(target->arch) < strlen("gfx1000") ? WIDE_WARP : NARROW_WARP;
}

int warp_size_of(const Value *mask) { return CHAR_BIT * (int)type_size(mask->type); }

Value *ir_full_mask(Builder *b, int warp_size) {
    TypeKind kind = warp_size == WIDE_WARP ? TYPE_UNSIGNED_LONG_LONG : TYPE_UNSIGNED;
    return ir_integer(b->module, ir_type(b, kind), -1);
}

Shuffle shuffle_of(const Op *op) {
    return (Shuffle){op->code, op_operand(op, SHUFFLE_AMOUNT), op_operand(op, SHUFFLE_WIDTH),
                     mask_of(op)};
}

Value *ir_shuffle(Builder *b, Shuffle shuffle, Value *value) {
    if (is_lanes(value->type)) {
        ValueList scalars = {0};
        for (int i = 0; i < value->type->length; i++) {
            Value *scalar = ir_shuffle(b, shuffle, ir_lane(b, value, i));
            PUSH(b->module->context, scalars, scalar);
        }
        return ir_pack(b, scalars);
    }
    if (is_short_float(value->type))
        return ir_convert(b, ir_shuffle(b, shuffle, ir_convert(b, value, ir_type(b, TYPE_FLOAT))),
                          value->type);
    Value *width = shuffle.width ? shuffle.width : ir_int(b, warp_size_of(shuffle.mask));
    Value *operands[] = {value, shuffle.amount, width, shuffle.mask};
    return op_result(ir_op(b, shuffle.code, COUNT_OF(operands), operands));
}

Value *ir_ballot(Builder *b, Value *condition, Value *mask) {
    Value *operands[] = {condition, mask};
    return ir_typed(b, OP_BALLOT, mask->type, COUNT_OF(operands), operands);
}

Value *ir_mask_has(Builder *b, Value *mask, Value *rank) {
    Value *bit = ir_binary(b, OP_AND, ir_binary(b, OP_SHR, mask, rank), ir_constant(b, mask, 1));
    return ir_compare_with_zero(b, OP_NE, bit);
}
