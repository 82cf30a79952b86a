// arithmetic.c: applies an operator to scalars, to complex numbers, or to vectors lane by lane.
#include "frontend/lower/lowering.h"

#include <assert.h>

const Type *promoted_type(const Lowering *lowering, const Type *type) {
    if (is_short_float(type))
        return basic_type(lowering, TYPE_FLOAT);
    return is_integer(type) && type->kind < TYPE_INT ? basic_type(lowering, TYPE_INT) : type;
}

static Value *promote(Lowering *lowering, Value *x) {
    return convert_scalar(lowering, x, promoted_type(lowering, x->type));
}

// ---- Scalars ----

// Signed arithmetic in the IR never overflows, so what may wrap is done unsigned.
static bool may_wrap(const Lowering *lowering, Opcode code, const Type *type) {
    return lowering->wraps && !lowering->is_constant && is_signed(type) &&
           (code == OP_ADD || code == OP_SUB || code == OP_MUL || code == OP_SHL || code == OP_NEG);
}

// Each promoted signed type is listed just before its unsigned one.
static Value *as_unsigned(Lowering *lowering, Value *x) {
    return convert_scalar(lowering, x, basic_type(lowering, (TypeKind)(x->type->kind + 1)));
}

static Value *scalar_unary(Lowering *lowering, Opcode code, Value *x) {
    x = promote(lowering, x);
    if (code == OP_NEG && x->kind == VALUE_FLOAT)
        return ir_negated_real(lowering->module, x);
    if (code == OP_NEG && x->kind == VALUE_INTEGER && is_signed(x->type) && x->integer != INT64_MIN)
        return ir_integer(lowering->module, x->type, -x->integer);
    if (may_wrap(lowering, code, x->type))
        return convert_scalar(lowering, scalar_unary(lowering, code, as_unsigned(lowering, x)),
                              x->type);
    return ir_unary(&lowering->b, code, x);
}

static Value *scalar_binary(Lowering *lowering, Opcode code, Value *x, Value *y) {
    x = promote(lowering, x);
    if (may_wrap(lowering, code, x->type))
        return convert_scalar(lowering, scalar_binary(lowering, code, as_unsigned(lowering, x), y),
                              x->type);
    y = code == OP_SHL || code == OP_SHR ? promote(lowering, y)
                                         : convert_scalar(lowering, y, x->type);
    return ir_binary(&lowering->b, code, x, y);
}

// ---- Complex numbers ----

Operand apply_complex(Lowering *lowering, Opcode code, int count, const Operand *operands) {
    const Type *type = operands[0].type;
    if (!is_float(type->element) || is_short_float(type->element))
        refuse(lowering, "use a complex float or double",
               "this type of complex number is not supported");
    ValueList parts = {0};
    for (int i = 0; i < count; i++) {
        Operand z = convert_operand(lowering, operands[i], type);
        PUSH(lowering->context, parts, z.lanes[0]);
        PUSH(lowering->context, parts, z.lanes[1]);
    }
    const Op *op = ir_op(&lowering->b, code, parts.count, parts.items);
    return complex_operand(lowering, op->results.items[0], op->results.items[1]);
}

static Value *real_part(Operand x) { return x.lanes ? x.lanes[0] : x.value; }

static Operand to_complex(Lowering *lowering, Operand x) {
    return x.lanes ? x : complex_operand(lowering, x.value, ir_zero(lowering->module, x.type));
}

static Operand compare_complex(Lowering *lowering, Opcode code, Operand x, Operand y) {
    Value *real = scalar_binary(lowering, code, x.lanes[0], y.lanes[0]);
    Value *imaginary = scalar_binary(lowering, code, x.lanes[1], y.lanes[1]);
    return scalar_operand(ir_binary(&lowering->b, code == OP_EQ ? OP_AND : OP_OR, real, imaginary));
}

// A real operand has no imaginary part, not even a zero that could change a sign or give a NaN.
static Value *imaginary_result(Lowering *lowering, Opcode code, Operand x, Operand y) {
    assert(x.lanes || y.lanes);
    if (x.lanes && y.lanes)
        return scalar_binary(lowering, code, x.lanes[1], y.lanes[1]);
    if (code == OP_MUL || code == OP_DIV)
        return scalar_binary(lowering, code, x.lanes ? x.lanes[1] : x.value,
                             y.lanes ? y.lanes[1] : y.value);
    if (x.lanes)
        return promote(lowering, x.lanes[1]);
    return code == OP_SUB ? scalar_unary(lowering, OP_NEG, y.lanes[1])
                          : promote(lowering, y.lanes[1]);
}

static Operand complex_binary(Lowering *lowering, Opcode code, Operand x, Operand y) {
    if (code == OP_EQ || code == OP_NE)
        return compare_complex(lowering, code, to_complex(lowering, x), to_complex(lowering, y));
    if (y.lanes && (code == OP_DIV || (code == OP_MUL && x.lanes)))
        return apply_complex(lowering, code == OP_MUL ? OP_CMUL : OP_CDIV, 2,
                             (Operand[]){to_complex(lowering, x), y});
    Value *real = scalar_binary(lowering, code, real_part(x), real_part(y));
    return complex_operand(
        lowering, real,
        convert_scalar(lowering, imaginary_result(lowering, code, x, y), real->type));
}

// ---- Vectors ----

static Value *lane_of(Operand x, int lane) { return x.lanes ? x.lanes[lane] : x.value; }

// A comparison gives integers as wide as the lanes, with all bits set where it holds.
static const Type *mask_type(Lowering *lowering, const Type *vector) {
    TypeKind kind = TYPE_SIGNED_CHAR;
    while (!is_signed(basic_type(lowering, kind)) ||
           type_size(basic_type(lowering, kind)) < type_size(vector->element))
        kind++;
    return type_sequence(lowering->module->types, TYPE_VECTOR, basic_type(lowering, kind),
                         vector->length);
}

static Operand vector_binary(Lowering *lowering, Opcode code, Operand x, Operand y) {
    const Type *type = x.lanes ? x.type : y.type;
    bool compares = op_info[code].result == RESULT_BOOL;
    Operand result = lane_operand(lowering, compares ? mask_type(lowering, type) : type);
    FOR_EACH_LANE (i, lowering, type->length) {
        Value *lane = scalar_binary(lowering, code, lane_of(x, i), lane_of(y, i));
        result.lanes[i] = convert_scalar(
            lowering, compares ? scalar_unary(lowering, OP_NEG, lane) : lane, result.type->element);
    }
    return result;
}

// ---- Any of them ----

Operand apply_unary(Lowering *lowering, Opcode code, Operand x) {
    if (!x.lanes)
        return scalar_operand(scalar_unary(lowering, code, x.value));
    if (x.type->kind == TYPE_COMPLEX && code == OP_NOT) {
        Value *negated = scalar_unary(lowering, OP_NEG, x.lanes[1]);
        return complex_operand(lowering, x.lanes[0],
                               convert_scalar(lowering, negated, x.type->element));
    }
    Operand result = lane_operand(lowering, x.type);
    FOR_EACH_LANE (i, lowering, x.type->length) {
        if (x.type->kind == TYPE_COMPLEX)
            lowering->b.location.lane = 0;
        result.lanes[i] =
            convert_scalar(lowering, scalar_unary(lowering, code, x.lanes[i]), x.type->element);
    }
    return result;
}

Operand apply_binary(Lowering *lowering, Opcode code, Operand x, Operand y) {
    if (x.type->kind == TYPE_VECTOR || y.type->kind == TYPE_VECTOR)
        return vector_binary(lowering, code, x, y);
    if (x.lanes || y.lanes)
        return complex_binary(lowering, code, x, y);
    return scalar_operand(scalar_binary(lowering, code, x.value, y.value));
}
