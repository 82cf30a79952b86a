// fold_logic.c: constants and identities of comparisons, truth values and selects.
//
// The rules for truth values hold for lanes of them too.
#include "opt/fold.h"

#include "analysis/loops/range.h"

#include <assert.h>

// ---- Comparisons ----

static unsigned integer_orders(Value *x, Value *y) {
    Offset left = split_offset(x), right = split_offset(y);
    if (left.base == right.base && (is_signed(x->type) || left.offset == right.offset))
        return order_of_numbers((long double)left.offset, (long double)right.offset);
    return range_orders(value_range(x), value_range(y));
}

// The address of a function or global that is only declared may be weak, and so null.
static bool is_never_null(const Value *pointer) {
    while (ir_defined_by(pointer, OP_CONVERT) && is_pointer(op_operand(pointer->op, 0)->type))
        pointer = op_operand(pointer->op, 0);
    return ir_defined_by(pointer, OP_VARIABLE) ||
           (pointer->kind == VALUE_GLOBAL && pointer->global->is_defined) ||
           (pointer->kind == VALUE_FUNCTION && pointer->function->body);
}

static unsigned orders_between(Value *x, Value *y) {
    if (x->kind == VALUE_FLOAT && y->kind == VALUE_FLOAT && !is_foreign_float(x->type))
        return order_of_numbers(x->real, y->real);
    if (is_integer(x->type) && type_size(x->type) <= 8)
        return integer_orders(x, y);
    if (x == y && !is_float(x->type))
        return ORDER_EQUAL;
    if ((is_never_null(x) && ir_is_integer(y, 0)) || (is_never_null(y) && ir_is_integer(x, 0)))
        return ORDER_LESS | ORDER_GREATER;
    return possible_orders(x->type);
}

// A number that is one of two constants, as a condition says.
typedef struct {
    Value *condition, *if_true, *if_false;
} NumberChoice;

static bool is_number(const Value *value) {
    return value->kind == VALUE_INTEGER || value->kind == VALUE_FLOAT;
}

static bool find_choice(Builder *b, Value *value, NumberChoice *choice) {
    const Op *select = ir_defined_by(value, OP_SELECT), *convert = ir_defined_by(value, OP_CONVERT);
    Value *truth = convert ? op_operand(convert, 0) : value;
    if (value->type->kind == TYPE_BOOL)
        truth = value;
    if (truth->type->kind == TYPE_BOOL)
        *choice = (NumberChoice){truth, ir_constant(b, value, 1), ir_constant(b, value, 0)};
    else if (select)
        *choice =
            (NumberChoice){op_operand(select, 0), op_operand(select, 1), op_operand(select, 2)};
    else
        return false;
    return is_number(choice->if_true) && is_number(choice->if_false);
}

// Two pointers that are moved alike are equal if they were before. A test of `&x[i] == &d_x[i]` can
// so leave its loop.
static bool are_moved_alike(const Value *x, const Value *y) {
    return ir_defined_by(x, OP_INDEX) && ir_defined_by(y, OP_INDEX) &&
           op_operand(x->op, 1) == op_operand(y->op, 1);
}

Value *fold_comparison(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    unsigned holds = comparison_orders(op->code), orders = orders_between(x, y);
    if (!(orders & holds) || !(orders & ~holds))
        return ir_bool(b->module, (orders & holds) != 0);
    if (!op_is_ordering(op) && are_moved_alike(x, y))
        return folded_binary(b, op->code, op_operand(x->op, 0), op_operand(y->op, 0));
    NumberChoice choice;
    if (!is_number(y) || type_size(y->type) > 8 || is_pointer(y->type) ||
        !find_choice(b, x, &choice))
        return NULL;
    Value *if_true = folded_binary(b, op->code, choice.if_true, y);
    Value *if_false = folded_binary(b, op->code, choice.if_false, y);
    return folded_select(b, choice.condition, if_true, if_false);
}

// ---- Truth values ----

static Value *negated(const Value *value) { return ir_operand_of(value, OP_NOT); }

static Value *fold_not(Builder *b, Value *x) {
    if (x->kind == VALUE_INTEGER)
        return ir_constant(b, x, !x->integer);
    if (x->kind == VALUE_UNDEFINED || negated(x))
        return negated(x) ? negated(x) : x;
    // A comparison with other users keeps its one spelling, so that their tests can be merged.
    if (x->kind != VALUE_RESULT || !op_is_comparison(x->op) || !ir_has_one_use(x) ||
        is_lanes(x->type))
        return NULL;
    Value *left = op_operand(x->op, 0), *right = op_operand(x->op, 1);
    Opcode opposite = opposite_comparison(x->op->code, possible_orders(left->type));
    return opposite == OP_COUNT ? NULL : ir_binary(b, opposite, left, right);
}

static bool has_operand(const Op *op, const Value *value) {
    return op && (op_operand(op, 0) == value || op_operand(op, 1) == value);
}

// AND or OR, trying the rules in which `y` is the simpler operand.
static Value *fold_connective(Builder *b, Opcode code, Value *x, Value *y) {
    bool decisive = code == OP_OR;
    if (ir_is_integer(y, decisive) || negated(x) == y)
        return ir_constant(b, x, decisive);
    if (x == y || ir_is_constant(y) || has_operand(ir_defined_by(x, code), y))
        return x;
    return has_operand(ir_defined_by(x, decisive ? OP_AND : OP_OR), y) ? y : NULL;
}

Value *fold_logic_op(Builder *b, const Op *op) {
    Value *x = op_operand(op, 0), *y = op_operand(op, op->operands.count - 1);
    if (op->code == OP_NOT)
        return fold_not(b, x);
    if (op->code == OP_XOR && y->kind == VALUE_INTEGER)
        return y->integer ? folded_unary(b, OP_NOT, x) : x;
    if (op->code == OP_XOR)
        return NULL;
    assert(x && y);
    Value *simpler = fold_connective(b, op->code, x, y);
    return simpler ? simpler : fold_connective(b, op->code, y, x);
}

// ---- Selects ----

static Value *select_truth(Builder *b, Value *condition, Value *if_true, Value *if_false) {
    if (if_true == condition || ir_is_integer(if_true, 1))
        return folded_binary(b, OP_OR, condition, if_false);
    if (if_false == condition || ir_is_integer(if_false, 0))
        return folded_binary(b, OP_AND, condition, if_true);
    if (ir_is_integer(if_true, 0))
        return folded_binary(b, OP_AND, folded_unary(b, OP_NOT, condition), if_false);
    if (ir_is_integer(if_false, 1))
        return folded_binary(b, OP_OR, folded_unary(b, OP_NOT, condition), if_true);
    return NULL;
}

// What `value` is when `condition` has the given truth.
static Value *arm_of(Value *value, const Value *condition, bool truth) {
    return ir_operand_of(value, OP_SELECT) == condition ? chosen_way(value, truth) : value;
}

// `x < y ? y : x` needs no test if x <= y.
static Value *fold_extreme(Value *condition, Value *if_true, Value *if_false) {
    const Op *less = ir_defined_by(condition, OP_LT);
    if (!less || !has_operand(less, if_true) || !has_operand(less, if_false))
        return NULL;
    return orders_between(op_operand(less, 0), op_operand(less, 1)) & ORDER_GREATER ? NULL
                                                                                    : if_true;
}

Value *fold_select(Builder *b, const Op *op) {
    Value *condition = op_operand(op, 0);
    Value *if_true = arm_of(op_operand(op, 1), condition, true);
    Value *if_false = arm_of(op_operand(op, 2), condition, false);
    if (ir_is_constant(condition))
        return ir_is_integer(condition, 1) ? if_true : if_false;
    if (if_true == if_false || if_false->kind == VALUE_UNDEFINED)
        return if_true;
    if (if_true->kind == VALUE_UNDEFINED)
        return if_false;
    if (negated(condition))
        return folded_select(b, negated(condition), op_operand(op, 2), op_operand(op, 1));
    if (if_true != op_operand(op, 1) || if_false != op_operand(op, 2))
        return folded_select(b, condition, if_true, if_false);
    if (if_true->type->kind == TYPE_BOOL)
        return select_truth(b, condition, if_true, if_false);
    if (!is_integer(if_true->type))
        return NULL;
    if (ir_is_integer(if_true, 1) && ir_is_integer(if_false, 0))
        return ir_convert(b, condition, if_true->type);
    return fold_extreme(condition, if_true, if_false);
}
