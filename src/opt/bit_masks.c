// bit_masks.c: folds logic on masks to logic on their conditions, and takes pairs apart again.
#include "opt/bit_masks.h"

enum { HALF_BITS = 32, DEEPEST_PAIR = 6 };

Value *before_bit_casts(Value *value) {
    Value *source = ir_operand_of(value, OP_CONVERT);
    if (!source || !is_integer(value->type) || !is_integer(source->type) ||
        type_size(source->type) != type_size(value->type) || value->type->kind == TYPE_BOOL)
        source = ir_operand_of(value, OP_BITCAST);
    return source ? before_bit_casts(source) : value;
}

// ---- Masks ----

static bool is_all_ones(const Value *value) {
    return value->kind == VALUE_INTEGER &&
           (value->integer == -1 || (type_size(value->type) == 4 && value->integer == UINT32_MAX));
}

static BitMask selected_mask(const Op *select) {
    for (int set = 1; set <= 2; set++)
        if (is_all_ones(op_operand(select, set)) && ir_is_integer(op_operand(select, 3 - set), 0))
            return (BitMask){op_operand(select, 0), set == 2};
    return (BitMask){0};
}

// GNU C's comparisons of vectors negate a truth, and may then widen that.
BitMask bit_mask_of(Value *value) {
    value = before_bit_casts(value);
    const Op *op = value->kind == VALUE_RESULT && is_integer(value->type) ? value->op : NULL;
    if (op && op->code == OP_SELECT)
        return selected_mask(op);
    if (op && op->code == OP_CONVERT && is_signed(op_operand(op, 0)->type))
        return bit_mask_of(op_operand(op, 0));
    Value *truth = op && op->code == OP_NEG ? ir_operand_of(op_operand(op, 0), OP_CONVERT) : NULL;
    return (BitMask){truth && truth->type->kind == TYPE_BOOL ? truth : NULL, false};
}

static Value *is_set(Builder *b, BitMask mask) {
    return mask.is_negated ? folded_unary(b, OP_NOT, mask.condition) : mask.condition;
}

static Value *fold_masks(Builder *b, const Op *op) {
    BitMask first = bit_mask_of(op_operand(op, 0));
    BitMask second = first.condition ? bit_mask_of(op_operand(op, op->operands.count - 1)) : first;
    if (!second.condition)
        return NULL;
    const Type *type = op_result(op)->type;
    Value *condition = is_set(b, first);
    condition = op->code == OP_NOT ? folded_unary(b, OP_NOT, condition)
                                   : folded_binary(b, op->code, condition, is_set(b, second));
    return ir_select(b, condition, ir_integer(b->module, type, -1), ir_zero(b->module, type));
}

// ---- Pairs ----

static bool is_logic(const Op *op) {
    return op->code == OP_AND || op->code == OP_OR || op->code == OP_XOR || op->code == OP_NOT;
}

// What was shifted by half its width, or null.
static Value *shifted(Value *value, Opcode code) {
    const Op *op = ir_defined_by(before_bit_casts(value), code);
    return op && type_size(value->type) == 8 && ir_is_integer(op_operand(op, 1), HALF_BITS)
               ? op_operand(op, 0)
               : NULL;
}

static Value *zero_extended(Value *value) {
    Value *source = ir_operand_of(before_bit_casts(value), OP_CONVERT);
    return source && source->type->kind == TYPE_UNSIGNED && type_size(value->type) == 8 ? source
                                                                                        : NULL;
}

// Whether logic leads back to where a half was put in its place.
static bool is_made_of_pairs(Value *value, int depth) {
    value = before_bit_casts(value);
    const Op *op = value->kind == VALUE_RESULT && depth ? value->op : NULL;
    if (zero_extended(value) || shifted(value, OP_SHL))
        return true;
    for (int i = 0; op && is_logic(op) && i < op->operands.count; i++)
        if (is_made_of_pairs(op_operand(op, i), depth - 1))
            return true;
    return false;
}

// The lower or the upper half, as an unsigned.
static Value *half_of(Builder *b, Value *whole, bool is_upper) {
    const Type *type = ir_type(b, TYPE_UNSIGNED);
    Value *value = before_bit_casts(whole), *zero = ir_zero(b->module, type);
    if (zero_extended(value))
        return is_upper ? zero : zero_extended(value);
    if (shifted(value, OP_SHL))
        return is_upper ? half_of(b, shifted(value, OP_SHL), false) : zero;
    if (!is_made_of_pairs(value, DEEPEST_PAIR)) {
        Value *bits = folded_convert(b, whole, ir_type(b, TYPE_UNSIGNED_LONG_LONG));
        return folded_convert(
            b, is_upper ? folded_binary(b, OP_SHR, bits, ir_int(b, HALF_BITS)) : bits, type);
    }
    Value *first = half_of(b, op_operand(value->op, 0), is_upper);
    if (value->op->code == OP_NOT)
        return folded_unary(b, OP_NOT, first);
    return folded_binary(b, value->op->code, first, half_of(b, op_operand(value->op, 1), is_upper));
}

Value *fold_half(Builder *b, const Op *op) {
    Value *source = op_operand(op, 0), *whole = shifted(source, OP_SHR);
    const Type *type = op_result(op)->type;
    if (!is_integer(type) || type_size(type) != 4 || !is_integer(source->type) ||
        type_size(source->type) != 8)
        return NULL;
    if (!is_made_of_pairs(whole ? whole : source, DEEPEST_PAIR))
        return NULL;
    return folded_convert(b, half_of(b, whole ? whole : source, whole), type);
}

// A value that has the same lower half, from before any casts and conversions that keep it.
static Value *before_narrowing(Value *value) {
    value = before_bit_casts(value);
    Value *source = is_integer(value->type) ? ir_operand_of(value, OP_CONVERT) : NULL;
    return source && is_integer(source->type) && type_size(source->type) >= 4 &&
                   type_size(value->type) >= 4
               ? before_narrowing(source)
               : value;
}

// The two halves of one value make that value again.
static Value *fold_pair(Builder *b, const Op *op) {
    Value *low = zero_extended(op_operand(op, 0)), *high = shifted(op_operand(op, 1), OP_SHL);
    Value *whole = low && high ? shifted(before_narrowing(high), OP_SHR) : NULL;
    if (!whole || before_bit_casts(whole) != before_narrowing(low))
        return NULL;
    return folded_convert(b, whole, op_result(op)->type);
}

Value *fold_masks_and_pairs(Builder *b, const Op *op) {
    if (!is_logic(op))
        return NULL;
    Value *mask = fold_masks(b, op);
    return mask || op->code != OP_OR ? mask : fold_pair(b, op);
}
