// arithmetic.c: the meanings of the intrinsics that compute, and that x86 and NEON have in common.
//
// Each gives the very bits of the instruction, but for the payload of a NaN. Logic on floats is
// done on their bits, and subject/sign_masks.c later finds the derivative of that.
#include "frontend/intrinsics/intrinsics.h"

#include <limits.h>

// ---- Bits ----

static const Type *bits_type(const Intrinsic *in, const Type *type) {
    bool is_wide = type_size(type) == sizeof(int64_t);
    return ir_type(in->b, is_wide ? TYPE_UNSIGNED_LONG_LONG : TYPE_UNSIGNED);
}

static Value *lane_as(const Intrinsic *in, Value *x, const Type *type) {
    return lanes_as(in, one_lane(in, x), type).items[0];
}

Value *lane_bits(const Intrinsic *in, Value *x) { return lane_as(in, x, bits_type(in, x->type)); }

Value *is_top_bit_set(const Intrinsic *in, Value *x) {
    const Type *type = type_signed_integer(in->b->module->types, type_size(x->type));
    return ir_compare_with_zero(in->b, OP_LT, lane_as(in, x, type));
}

Value *lane_mask(const Intrinsic *in, Value *condition) {
    Module *module = in->b->module;
    const Type *type = type_signed_integer(module->types, type_size(in->element));
    Value *bits = ir_select(in->b, condition, ir_integer(module, type, -1), ir_zero(module, type));
    return lane_as(in, bits, in->element);
}

Value *and_not(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    int negated = in->row->detail;
    Value *complement = ir_unary(in->b, OP_NOT, lane_bits(in, x[negated]));
    return lane_as(in, ir_binary(in->b, OP_AND, complement, lane_bits(in, x[!negated])),
                   in->element);
}

// A count past the width shifts everything out. The detail is SHL, SHR, or DIV to keep the sign.
Value *shift(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    Builder *b = in->b;
    Value *bits = lane_bits(in, x[0]), *count = convert_scalar(in->lowering, x[1], bits->type);
    Value *most = ir_constant(b, count, (int)type_size(bits->type) * CHAR_BIT - 1);
    Value *fits = ir_binary(b, OP_LE, count, most);
    count = ir_select(b, fits, count, most);
    if (in->row->detail == OP_DIV)
        return ir_binary(b, OP_SHR, x[0], convert_scalar(in->lowering, count, x[0]->type));
    Value *shifted = ir_binary(b, (Opcode)in->row->detail, bits, count);
    return lane_as(in, ir_select(b, fits, shifted, ir_constant(b, bits, 0)), in->element);
}

Value *blend_by_sign(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return ir_select(in->b, is_top_bit_set(in, x[2]), x[1], x[0]);
}

// An integer with a bit for each lane, which is its top bit or its truth.
ValueList sign_bits(const Intrinsic *in) {
    Value *bits = ir_int(in->b, 0);
    for (int i = 0; i < in->arguments[0].count; i++) {
        Value *lane = in->arguments[0].items[i];
        Value *is_set = lane->type->kind == TYPE_BOOL ? lane : is_top_bit_set(in, lane);
        Value *bit = ir_select(in->b, is_set, ir_int(in->b, 1 << i), ir_int(in->b, 0));
        bits = ir_binary(in->b, OP_OR, bits, bit);
    }
    return one_lane(in, bits);
}

// ---- Arithmetic ----

// LT and GT stand for x86's minimum and maximum, which give `y` at a tie or a NaN. Integers wrap.
// A product gets a name, and so a statement of its own, which keeps Clang from fusing it with a
// sum.
Value *combine_lanes(const Intrinsic *in, Opcode code, Value *x, Value *y) {
    y = convert_scalar(in->lowering, y, x->type);
    if (code == OP_LT || code == OP_GT)
        return ir_select(in->b, ir_binary(in->b, code, x, y), x, y);
    if (is_float(x->type) && code != OP_AND && code != OP_OR && code != OP_XOR)
        return ir_named(ir_binary(in->b, code, x, y), code == OP_MUL ? "product" : NULL);
    Value *bits = lane_bits(in, x);
    return lane_as(in, ir_binary(in->b, code, bits, lane_bits(in, y)), x->type);
}

Value *binary(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return combine_lanes(in, (Opcode)in->row->detail, x[0], x[1]);
}

Value *unary(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    if (is_float(x[0]->type))
        return ir_unary(in->b, (Opcode)in->row->detail, x[0]);
    return lane_as(in, ir_unary(in->b, (Opcode)in->row->detail, lane_bits(in, x[0])), x[0]->type);
}

Value *add_or_subtract(const Intrinsic *in, Value *const *x, int lane) {
    return combine_lanes(in, lane % 2 ? OP_ADD : OP_SUB, x[0], x[1]);
}

Value *multiply_add(const Intrinsic *in, Value *const *x, int lane) {
    int detail = in->row->detail;
    Value *factor = detail & NEGATES_PRODUCT ? ir_neg(in->b, x[0]) : x[0];
    bool subtracts = detail & (lane % 2 ? SUBTRACTS_IN_ODD : SUBTRACTS_IN_EVEN);
    Value *term = subtracts ? ir_neg(in->b, x[2]) : x[2];
    return op_result(ir_op(in->b, OP_FMA, 3, (Value *[]){factor, x[1], term}));
}

Value *reciprocal(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    return ir_div(in->b, ir_constant(in->b, x[0], 1), x[0]);
}

Value *reciprocal_root(const Intrinsic *in, Value *const *x, int lane) {
    return reciprocal(in, (Value *[]){ir_unary(in->b, OP_SQRT, x[0])}, lane);
}

// Each block of the result has the pairs of that block of the first argument, and then the
// second's.
ValueList pairwise(const Intrinsic *in) {
    int block = in->length < lanes_in_block(in) ? in->length : lanes_in_block(in);
    ValueList lanes = {0};
    FOR_EACH_LANE (i, in->lowering, in->length) {
        int first = i / block * block + 2 * i % block;
        Value **pair = in->arguments[2 * (i % block) / block].items + first;
        Value *lane = combine_lanes(in, (Opcode)in->row->detail, pair[0], pair[1]);
        PUSH(in->lowering->context, lanes, lane);
    }
    return lanes;
}

// ---- Comparisons ----

// Of x86's predicates, 4 negates, 8 flips the answer for a NaN, and 16 only changes what traps.
Value *compare_lanes(const Intrinsic *in, int predicate, Value *x, Value *y) {
    static const Opcode orders[] = {
        [EQUAL] = OP_EQ, [LESS] = OP_LT, [AT_MOST] = OP_LE, [AT_LEAST] = OP_GE, [GREATER] = OP_GT};
    enum { ORDERED_AND_UNEQUAL = 12, ALWAYS = 15 };
    Builder *b = in->b;
    switch (predicate &= ALWAYS) {
    case EQUAL:
    case LESS:
    case AT_MOST:
    case AT_LEAST:
    case GREATER:
        return ir_binary(b, orders[predicate], x, y);
    case EQUAL | NEGATED:
        return ir_binary(b, OP_NE, x, y);
    case UNORDERED: {
        Value *first = ir_unary(b, OP_ISNAN, x);
        return ir_binary(b, OP_OR, first, ir_unary(b, OP_ISNAN, y));
    }
    case ORDERED_AND_UNEQUAL: {
        Value *is_less = ir_binary(b, OP_LT, x, y);
        return ir_binary(b, OP_OR, is_less, ir_binary(b, OP_GT, x, y));
    }
    case ALWAYS:
        return ir_bool(b->module, true);
    default:
        return ir_unary(b, OP_NOT, compare_lanes(in, predicate ^ NEGATED, x, y));
    }
}

// With one argument, it compares that with zero.
Value *compare_to_bool(const Intrinsic *in, Value *const *x, int lane) {
    (void)lane;
    int predicate = in->row->detail == GIVEN_DETAIL ? immediate(in) : in->row->detail;
    return compare_lanes(in, predicate, x[0], x[1] ? x[1] : ir_constant(in->b, x[0], 0));
}

Value *compare(const Intrinsic *in, Value *const *x, int lane) {
    return lane_mask(in, compare_to_bool(in, x, lane));
}
