// fold_integer.c: constants and identities of integer arithmetic.
//
// A rewrite may remove a signed overflow, but never adds one: each op that it makes gives a value
// that the original gave too. What is undefined is left as it is.
#include "opt/fold.h"

#include "analysis/loops/range.h"
#include "opt/bit_masks.h"

static bool is_known(const Value *value) { return value->kind == VALUE_INTEGER; }

static Value *evaluate_division(Module *module, Opcode code, const Value *x, const Value *y) {
    if (y->integer == 0 || (is_signed(x->type) && y->integer == -1 && x->integer == INT64_MIN))
        return NULL;
    if (is_signed(x->type))
        return ir_integer(module, x->type,
                          code == OP_DIV ? x->integer / y->integer : x->integer % y->integer);
    uint64_t a = (uint64_t)x->integer, b = (uint64_t)y->integer;
    return ir_integer(module, x->type, (int64_t)(code == OP_DIV ? a / b : a % b));
}

static Value *evaluate_shift(Module *module, Opcode code, const Value *x, const Value *count) {
    if (count->integer < 0 || count->integer >= 8 * type_size(x->type))
        return NULL;
    uint64_t bits = (uint64_t)x->integer;
    uint64_t sign = is_signed(x->type) && x->integer < 0 ? UINT64_MAX : 0;
    bits = code == OP_SHL ? bits << count->integer : ((bits ^ sign) >> count->integer) ^ sign;
    return ir_integer(module, x->type, (int64_t)bits);
}

static Value *evaluate(Module *module, Opcode code, const Value *x, const Value *y) {
    uint64_t a = (uint64_t)x->integer, b = (uint64_t)y->integer;
    switch (code) {
    case OP_ADD:
        return ir_integer(module, x->type, (int64_t)(a + b));
    case OP_SUB:
        return ir_integer(module, x->type, (int64_t)(a - b));
    case OP_MUL:
        return ir_integer(module, x->type, (int64_t)(a * b));
    case OP_AND:
        return ir_integer(module, x->type, (int64_t)(a & b));
    case OP_OR:
        return ir_integer(module, x->type, (int64_t)(a | b));
    case OP_XOR:
        return ir_integer(module, x->type, (int64_t)(a ^ b));
    case OP_NEG:
        return ir_integer(module, x->type, (int64_t)(0 - a));
    case OP_NOT:
        return ir_integer(module, x->type, (int64_t)~a);
    case OP_DIV:
    case OP_REM:
        return evaluate_division(module, code, x, y);
    case OP_SHL:
    case OP_SHR:
        return evaluate_shift(module, code, x, y);
    default:
        return NULL;
    }
}

bool is_modest(const Value *value) {
    return is_known(value) && value->integer > -(1 << 29) && value->integer < (1 << 29);
}

static Offset split_op(const Op *op) {
    if (op->code != OP_ADD && op->code != OP_SUB)
        return (Offset){op_result(op), 0};
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    int64_t sign = op->code == OP_ADD ? 1 : -1;
    if (is_modest(y))
        return (Offset){x, sign * y->integer};
    if (y->type->kind == TYPE_UNSIGNED && ir_is_integer(y, UINT32_MAX))
        return (Offset){x, -sign};
    if (is_modest(x) && op->code == OP_ADD)
        return (Offset){y, x->integer};
    return (Offset){op_result(op), 0};
}

Offset split_offset(Value *value) {
    if (is_modest(value))
        return (Offset){NULL, value->integer};
    bool is_computed = value->kind == VALUE_RESULT && value->op->results.count == 1;
    return is_computed ? split_op(value->op) : (Offset){value, 0};
}

// (x + 1) + 2 is x + 3.
static Value *merge_offsets(Builder *b, const Op *op) {
    Offset outer = split_op(op);
    if (outer.base == op_result(op))
        return NULL;
    if (outer.offset == 0)
        return outer.base;
    Offset inner = split_offset(outer.base);
    if (inner.base == outer.base || !inner.base)
        return NULL;
    return folded_offset(b, inner.base, inner.offset + outer.offset);
}

// x, if `difference` is x - y.
static Value *minuend_of(const Value *difference, const Value *y) {
    const Op *op = ir_defined_by(difference, OP_SUB);
    return op && op_operand(op, 1) == y ? op_operand(op, 0) : NULL;
}

static Value *fold_addition(Builder *b, const Op *op, Value *x, Value *y) {
    if (minuend_of(x, y) || minuend_of(y, x))
        return minuend_of(x, y) ? minuend_of(x, y) : minuend_of(y, x);
    Value *negated = ir_operand_of(y, OP_NEG);
    return negated ? folded_binary(b, OP_SUB, x, negated) : merge_offsets(b, op);
}

static Value *fold_subtraction(Builder *b, const Op *op, Value *x, Value *y) {
    Offset left = split_offset(x), right = split_offset(y);
    if (left.base == right.base)
        return ir_integer(b->module, x->type, left.offset - right.offset);
    const Op *sum = ir_defined_by(x, OP_ADD);
    if (sum && (op_operand(sum, 0) == y || op_operand(sum, 1) == y))
        return op_operand(sum, op_operand(sum, 0) == y);
    const Op *difference = ir_defined_by(y, OP_SUB);
    if (difference && op_operand(difference, 0) == x)
        return op_operand(difference, 1);
    return merge_offsets(b, op);
}

static Value *fold_scaling(Builder *b, Value *x, Value *factor) {
    if (!is_known(factor))
        return NULL;
    if (factor->integer == 0 || factor->integer == 1)
        return factor->integer == 0 ? factor : x;
    if (factor->integer == -1)
        return ir_neg(b, x);
    const Op *inner = ir_defined_by(x, OP_MUL);
    for (int i = 0; inner && is_modest(factor) && i < 2; i++) {
        const Value *other = op_operand(inner, i);
        int64_t product = is_modest(other) ? other->integer * factor->integer : INT64_MAX;
        if (product == (int32_t)product)
            return folded_binary(b, OP_MUL, ir_integer(b->module, x->type, product),
                                 op_operand(inner, 1 - i));
    }
    return NULL;
}

// `y` is the constant, if either is.
static Value *fold_bitwise(Opcode code, Value *x, Value *y) {
    if (x == y && code != OP_XOR)
        return x;
    if (ir_is_integer(y, 0))
        return code == OP_AND ? y : x;
    return NULL;
}

Value *fold_integer_op(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    if (is_known(x) && is_known(y))
        return evaluate(b->module, op->code, x, y);
    Value *simpler = fold_masks_and_pairs(b, op);
    if (simpler)
        return simpler;
    switch (op->code) {
    case OP_ADD:
        return fold_addition(b, op, x, y);
    case OP_SUB:
        return fold_subtraction(b, op, x, y);
    case OP_MUL:
        return is_known(x) ? fold_scaling(b, y, x) : fold_scaling(b, x, y);
    case OP_DIV:
        return ir_is_integer(y, 1) ? x : NULL;
    case OP_SHL:
    case OP_SHR:
        return ir_is_integer(y, 0) ? x : NULL;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        return is_known(x) ? fold_bitwise(op->code, y, x) : fold_bitwise(op->code, x, y);
    case OP_NEG:
    case OP_NOT:
        return ir_operand_of(x, op->code);
    default:
        return NULL;
    }
}
