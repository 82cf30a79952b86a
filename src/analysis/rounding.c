// rounding.c: matches a large constant that is added and taken away again.
#include "analysis/rounding.h"

#include <float.h>
#include <math.h>

// A constant such as 0x1.8p52, whose sum with a small number has few bits left of the fraction.
static bool is_rounding_constant(const Value *value) {
    enum { MOST_FRACTION_BITS = 8 };
    int exponent = 0;
    long double fraction = value->kind == VALUE_FLOAT ? fabsl(frexpl(value->real, &exponent)) : 0;
    if (fraction != 0.5L && fraction != 0.75L)
        return false;
    int digits = value->type->kind == TYPE_FLOAT ? FLT_MANT_DIG : DBL_MANT_DIG;
    if (value->type->kind == TYPE_LONG_DOUBLE)
        digits = LDBL_MANT_DIG;
    return exponent <= digits && exponent >= digits - MOST_FRACTION_BITS;
}

// What the op adds to its other operand by such a constant, or else 0.
static long double rounding_shift(const Op *op) {
    if (!op || (op->code != OP_ADD && op->code != OP_SUB) || (op->flags & OP_RELAXED))
        return 0;
    const Value *left = op_operand(op, 0), *right = op_operand(op, 1);
    if (is_rounding_constant(right))
        return op->code == OP_ADD ? right->real : -right->real;
    return op->code == OP_ADD && is_rounding_constant(left) ? left->real : 0;
}

static bool is_shifted_by(const Value *value, long double shift) {
    return value->kind == VALUE_RESULT && rounding_shift(value->op) == shift;
}

bool completes_rounding(const Op *op, const Value *operand) {
    long double shift = -rounding_shift(op);
    const Op *load = shift != 0 ? ir_defined_by(operand, OP_LOAD) : NULL;
    if (!load)
        return shift != 0 && is_shifted_by(operand, shift);
    const Op *store = load->previous;
    return store && store->code == OP_STORE && op_operand(store, 0) == op_operand(load, 0) &&
           is_shifted_by(op_operand(store, 1), shift);
}
