// fold_float.c: constants and identities of floating arithmetic.
//
// The primal gets only the rewrites that keep every bit of a result that is not NaN. A SUM or a
// relaxed op works on derivatives, where the sign of a zero and the last bit do not matter.
#include "opt/fold.h"

#include <math.h>

static bool is_relaxed(const Op *op) { return op->code == OP_SUM || (op->flags & OP_RELAXED); }

static Value *negated(const Value *value) { return ir_operand_of(value, OP_NEG); }

// Each precision is computed in itself, since rounding twice can differ from rounding once.
#define IN_PRECISION(type, x, operator, y)                                                         \
    (float_precision(type) == TYPE_LONG_DOUBLE ? (x) operator(y)                                   \
     : float_precision(type) == TYPE_DOUBLE    ? (long double)((double)(x) operator(double)(y))    \
                                               : (long double)((float)(x) operator(float)(y)))

static long double square_root(const Type *type, long double x) {
    if (float_precision(type) == TYPE_LONG_DOUBLE)
        return sqrtl(x);
    return float_precision(type) == TYPE_DOUBLE ? sqrt((double)x) : sqrtf((float)x);
}

// NaN if the op is not one whose result every C library agrees on.
static long double evaluate(Opcode code, const Type *type, long double x, long double y) {
    switch (code) {
    case OP_ADD:
    case OP_SUM:
        return IN_PRECISION(type, x, +, y);
    case OP_SUB:
        return IN_PRECISION(type, x, -, y);
    case OP_MUL:
        return IN_PRECISION(type, x, *, y);
    case OP_DIV:
        return y == 0 ? NAN : IN_PRECISION(type, x, /, y);
    case OP_NEG:
        return -x;
    case OP_SQRT:
        return x < 0 ? NAN : square_root(type, x);
    case OP_FABS:
        return fabsl(x);
    case OP_FLOOR:
        return floorl(x);
    case OP_CEIL:
        return ceill(x);
    case OP_TRUNC:
        return truncl(x);
    case OP_ROUND:
        return roundl(x);
    case OP_COPYSIGN:
        return copysignl(x, y);
    default:
        return NAN;
    }
}

static Value *fold_constants(Module *module, Opcode code, const Value *x, const Value *y) {
    if (x->kind != VALUE_FLOAT || y->kind != VALUE_FLOAT || is_short_float(lane_type(x->type)))
        return NULL;
    if (is_foreign_float(lane_type(x->type)))
        return code == OP_NEG ? ir_negated_real(module, x) : NULL;
    long double result = evaluate(code, lane_type(x->type), x->real, y->real);
    return isfinite(result) || (code == OP_NEG && isinf(result)) ? ir_real(module, x->type, result)
                                                                 : NULL;
}

static bool adds_nothing(const Op *op, const Value *x) {
    return ir_is_real(x, 0) && (is_relaxed(op) || signbit(x->real));
}

static Value *fold_addition(Builder *b, const Op *op, Value *x, Value *y) {
    if (adds_nothing(op, x) || adds_nothing(op, y))
        return adds_nothing(op, y) ? x : y;
    if (is_relaxed(op))
        b->flags |= OP_RELAXED;
    if (negated(y))
        return folded_binary(b, OP_SUB, x, negated(y));
    return is_relaxed(op) && negated(x) ? folded_binary(b, OP_SUB, y, negated(x)) : NULL;
}

static Value *fold_subtraction(Builder *b, const Op *op, Value *x, Value *y) {
    if (ir_is_real(y, 0) && (is_relaxed(op) || !signbit(y->real)))
        return x;
    if (is_relaxed(op) && ir_is_real(x, 0))
        return folded_unary(b, OP_NEG, y);
    return negated(y) ? folded_binary(b, is_relaxed(op) ? OP_SUM : OP_ADD, x, negated(y)) : NULL;
}

// 2 * (3 * x) is 6 * x.
static Value *merge_factors(Builder *b, const Value *factor, const Value *x) {
    const Op *inner = ir_defined_by(x, OP_MUL);
    if (factor->kind != VALUE_FLOAT || !inner || !is_relaxed(inner) || !ir_has_one_use(x))
        return NULL;
    for (int i = 0; i < 2; i++) {
        Value *product = fold_constants(b->module, OP_MUL, factor, op_operand(inner, i));
        if (product && fabsl(product->real) >= 0x1p-100L) // Else it may have underflowed.
            return folded_binary(b, OP_MUL, product, op_operand(inner, 1 - i));
    }
    return NULL;
}

// Moves negations out of the product, so that a sum around it can become a subtraction.
static Value *fold_relaxed_product(Builder *b, Opcode code, Value *x, Value *y) {
    if (ir_is_real(x, 0) || (code == OP_MUL && ir_is_real(y, 0)))
        return ir_zero(b->module, x->type);
    if (ir_is_real(y, -1) || (code == OP_MUL && ir_is_real(x, -1)))
        return folded_unary(b, OP_NEG, ir_is_real(y, -1) ? x : y);
    if (negated(x) && negated(x)->kind != VALUE_FLOAT && !ir_is_constant(y))
        return folded_unary(b, OP_NEG, folded_binary(b, code, negated(x), y));
    if (negated(y) && negated(y)->kind != VALUE_FLOAT && !ir_is_constant(x))
        return folded_unary(b, OP_NEG, folded_binary(b, code, x, negated(y)));
    if (negated(x) || negated(y))
        return folded_binary(b, code, folded_unary(b, OP_NEG, x), folded_unary(b, OP_NEG, y));
    if (code != OP_MUL)
        return NULL;
    return x->kind == VALUE_FLOAT ? merge_factors(b, x, y) : merge_factors(b, y, x);
}

static bool has_foldable_sign(const Value *value) {
    return negated(value) || !ir_is_constant(value) ||
           (value->kind == VALUE_FLOAT && !isnan(value->real) &&
            !is_short_float(lane_type(value->type)));
}

static Value *fold_product(Builder *b, const Op *op, Value *x, Value *y) {
    if (ir_is_real(y, 1) || (op->code == OP_MUL && ir_is_real(x, 1)))
        return ir_is_real(y, 1) ? x : y;
    if (negated(x) && negated(y))
        return folded_binary(b, op->code, negated(x), negated(y));
    bool may_relax = is_relaxed(op) && has_foldable_sign(x) && has_foldable_sign(y);
    return may_relax ? fold_relaxed_product(b, op->code, x, y) : NULL;
}

// Folds STRONG_MUL and its like. Their test for zero matters only if the first operand may be zero
// while the second is infinite or NaN.
static Value *fold_guarded(Builder *b, const Op *op, Value *x, Value *y) {
    if (ir_is_real(x, 0) || (op->code == OP_ZERO_MUL && ir_is_real(y, 0)))
        return ir_is_real(x, 0) ? x : y;
    if (ir_is_finite_nonzero(x) || ir_is_finite_nonzero(y)) {
        b->flags |= OP_RELAXED;
        return folded_binary(b, op->code == OP_STRONG_DIV ? OP_DIV : OP_MUL, x, y);
    }
    if (ir_is_constant(x) || ir_is_constant(y) || (!negated(x) && !negated(y)))
        return NULL;
    return fold_relaxed_product(b, op->code, x, y);
}

Value *fold_float_op(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    Value *constant = fold_constants(b->module, op->code, x, y);
    if (constant)
        return constant;
    switch (op->code) {
    case OP_ADD:
    case OP_SUM:
        return fold_addition(b, op, x, y);
    case OP_SUB:
        return fold_subtraction(b, op, x, y);
    case OP_MUL:
    case OP_DIV:
        return fold_product(b, op, x, y);
    case OP_STRONG_MUL:
    case OP_ZERO_MUL:
    case OP_STRONG_DIV:
        return fold_guarded(b, op, x, y);
    case OP_NEG:
        return negated(x);
    default:
        return NULL;
    }
}
