// operators.c: writes arithmetic, comparisons and logic.
//
// Operands are cast only where C would otherwise compute in another type, or compilers would warn.
#include "emit/printer.h"

#include "ir/comparison.h"

#include <string.h>

typedef struct {
    const Expression *left, *right;
} Operands;

static bool is_promoted_to(const Expression *operand, const Type *type) {
    TypeKind kind = operand->type->kind;
    return kind == type->kind || (kind < TYPE_INT && type->kind <= TYPE_INT);
}

static Operands balance_pointers(Printer *p, const Type *type, Operands operands) {
    const Type *left = operands.left->type, *right = operands.right->type;
    if (operands.left->is_literal || operands.right->is_literal ||
        (left->plain == right->plain && is_same_type(left->element, right->element)))
        return operands;
    type = pointer_like(p->unit->types, pointer_like(p->unit->types, type, left), right);
    if (left->plain != type->plain || !pointer_converts(left, type))
        operands.left = make_cast(p->unit, type, operands.left);
    if (right->plain != type->plain || !pointer_converts(right, type))
        operands.right = make_cast(p->unit, type, operands.right);
    return operands;
}

// Casts an operand if C would not bring the two to `type`.
static Operands balance(Printer *p, const Type *type, Operands operands) {
    if (is_pointer(type))
        return balance_pointers(p, type, operands);
    operands.right = make_unmixed(p->unit, operands.left->type, operands.right);
    if (type->kind == TYPE_TAPE || is_promoted_to(operands.left, type) ||
        is_promoted_to(operands.right, type))
        return operands;
    const Expression **cast = operands.left->is_literal ? &operands.right : &operands.left;
    *cast = make_cast(p->unit, type, *cast);
    return operands;
}

// Casts a signed operand to an unsigned type, where compilers would warn of the implicit
// conversion.
static const Expression *with_sign_of(Printer *p, const Type *type, const Expression *operand) {
    bool loses_sign = is_signed(operand->type) && is_integer(type) && !is_signed(type);
    return loses_sign && !operand->is_literal ? make_cast(p->unit, type, operand) : operand;
}

const Expression *binary_expression(Printer *p, const Type *type, const Expression *left,
                                    const char *symbol, const Expression *right) {
    bool is_comparison = is_word_in(symbol, "== != < <= > >=");
    if (is_comparison) {
        left = with_sign_of(p, type, left);
        right = with_sign_of(p, type, right);
    }
    Operands operands = balance(p, type, (Operands){left, right});
    return make_binary(p->unit, is_comparison ? basic_type(p, TYPE_BOOL) : type, operands.left,
                       symbol, operands.right);
}

// ---- Arithmetic ----

// Subtracting differs from adding a negation only in the sign of a NaN, or where it overflows.
static bool can_drop_negation(const Op *op, const Expression *right) {
    if (!negated_operand(right) || (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_SUM))
        return false;
    return right->is_literal || op->code == OP_SUM || (op->flags & OP_RELAXED);
}

static const Expression *arithmetic(Printer *p, const Op *op) {
    const Type *type = op_result(op)->type;
    const char *symbol = op_info[op->code].spelling;
    const Expression *left = loose_value(p, op_operand(op, 0));
    const Expression *right = loose_value(p, op_operand(op, 1));
    if (can_drop_negation(op, right) && (right->is_literal || is_float(right->type))) {
        symbol = op->code == OP_SUB ? "+" : "-";
        right = negated_operand(right);
    }
    const Expression *result = binary_expression(p, type, left, symbol, right);
    // Compilers may keep excess precision in a _Float16 expression.
    return is_short_float(type) ? make_cast(p->unit, type, result) : result;
}

static const Expression *difference(Printer *p, const Op *op) {
    const Expression *left = exact_value(p, op_operand(op, 0));
    const Expression *right = exact_value(p, op_operand(op, 1));
    Operands operands = balance(p, op_operand(op, 0)->type, (Operands){left, right});
    require_complete(p->unit, left->type->element);
    return make_binary(p->unit, op_result(op)->type, operands.left, "-", operands.right);
}

static const Expression *shift(Printer *p, const Op *op) {
    const Expression *left = exact_value(p, op_operand(op, 0));
    return make_binary(p->unit, op_result(op)->type, left, op_info[op->code].spelling,
                       equal_value(p, op_operand(op, 1)));
}

// ---- Logic ----

static const Expression *negated_if(Printer *p, bool is_negated, const Expression *test) {
    return is_negated ? make_prefix(p->unit, basic_type(p, TYPE_BOOL), "!", test) : test;
}

static const Expression *logical(Printer *p, bool is_and, const Value *left, bool negates_left,
                                 const Value *right, bool is_negated) {
    const Expression *first = test_expression(p, left, negates_left != is_negated);
    return make_binary(p->unit, basic_type(p, TYPE_BOOL), first, is_and != is_negated ? "&&" : "||",
                       test_expression(p, right, is_negated));
}

static bool is_zero(const Value *value) {
    return value->kind == VALUE_UNDEFINED || ir_is_integer(value, 0);
}

static const Value *without_widening(const Printer *p, const Value *value) {
    const Op *op = inline_op(p->plan, value);
    bool widens =
        op && op->code == OP_CONVERT && preserves_value(op_operand(op, 0)->type, value->type);
    return widens ? without_widening(p, op_operand(op, 0)) : value;
}

// Compilers see through casts, and warn that an address is never null; inlining makes such tests.
static bool is_cast_address(const Printer *p, const Value *value) {
    const Op *op = inline_op(p->plan, value);
    return op && op->code == OP_CONVERT && is_pointer(op_operand(op, 0)->type);
}

static const Expression *test_against_zero(Printer *p, const Value *value, bool wants_zero) {
    value = without_widening(p, value);
    if (value->type->kind == TYPE_BOOL)
        return test_expression(p, value, wants_zero);
    const Expression *operand = equal_value(p, value);
    bool is_address = is_pointer(value->type) &&
                      (operand->pointee || ir_is_constant(value) || is_cast_address(p, value));
    if (is_address)
        operand = make_cast(p->unit, basic_type(p, TYPE_SIZE), operand);
    const Type *type = is_pointer(operand->type) ? value->type : basic_type(p, TYPE_INT);
    return make_binary(p->unit, basic_type(p, TYPE_BOOL), operand,
                       wants_zero ? "==" : "!=", loose_value(p, ir_zero(p->unit->module, type)));
}

static bool is_decayed_array(const Expression *pointer) {
    return pointer->pointee && !pointer->right;
}

static bool has_effects(const Printer *p, const Value *value) {
    const Op *op = inline_op(p->plan, value);
    for (int i = 0; op && i < op->operands.count; i++)
        if (has_effects(p, op_operand(op, i)))
            return true;
    return op && op_writes_memory(op);
}

// Compilers warn of `x <= x`, which is left when two values turn out to be read from one place.
static const Expression *self_comparison(Printer *p, Opcode code, Operands operands) {
    const Type *type = basic_type(p, TYPE_SIZE);
    const Expression *left = make_cast(p->unit, type, operands.left);
    const Expression *gap =
        make_binary(p->unit, type, left, "-", make_cast(p->unit, type, operands.right));
    bool holds = comparison_holds(code, 0, 0);
    return make_binary(p->unit, basic_type(p, TYPE_BOOL), gap,
                       holds ? "==" : "!=", plain_number(p, 0));
}

static const Expression *comparison(Printer *p, const Op *op, bool is_negated) {

    const Value *foregone = foregone_result(p->unit->module, op);
    if (foregone)
        return test_expression(p, foregone, is_negated);
    const Value *x = op_operand(op, 0), *y = op_operand(op, 1);
    Opcode code = op->code == OP_XOR ? OP_NE : op->code;
    bool is_equality = code == OP_EQ || code == OP_NE;
    if (is_negated && !is_equality && is_float(x->type))
        return negated_if(p, true, comparison(p, op, false));
    code = is_negated ? opposite_comparison(code, ORDER_LESS | ORDER_EQUAL | ORDER_GREATER) : code;
    if (is_equality && (is_zero(x) || is_zero(y)))
        return test_against_zero(p, is_zero(y) ? x : y, code == OP_EQ);
    const Expression *left = loose_value(p, x);
    const Expression *right = loose_value(p, y);
    if (!is_float(x->type) && strcmp(left->text, right->text) == 0 && !has_effects(p, x))
        return self_comparison(p, code, (Operands){left, right});
    if (is_decayed_array(left) && is_decayed_array(right)) { // Compilers warn of `a == b`.
        left = make_address(p->unit, left->pointee);
        right = make_address(p->unit, right->pointee);
    }
    return binary_expression(p, x->type, left, op_info[code].spelling, right);
}

static const Expression *choice(Printer *p, const Op *op, bool is_negated) {
    const Value *test = op_operand(op, 0), *arms[2];
    for (int i = 0; i < 2; i++)
        arms[i] = op->code == OP_SELECT ? op_operand(op, i + 1)
                                        : op_plan(p->plan, op->regions[i]->last)->inputs.items[0];
    const Type *type = arms[0]->type;
    for (int i = 1; type->kind == TYPE_BOOL && i >= 0; i--) {
        if (!ir_is_constant(arms[i]))
            continue;
        bool is_and = is_zero(arms[i]), negates_test = is_and == (i == 0);
        if (ir_is_constant(arms[!i]) && is_zero(arms[!i]) != is_and)
            return test_expression(p, test, negates_test != is_negated);
        return logical(p, is_and, test, negates_test, arms[!i], is_negated);
    }
    const Expression *question = test_expression(p, test, false);
    const Expression *if_true = with_sign_of(p, type, loose_value(p, arms[0]));
    const Expression *if_false = with_sign_of(p, type, loose_value(p, arms[1]));
    Operands operands = balance(p, type, (Operands){if_true, if_false});
    if (is_pointer(type))
        type = common_type(p->unit->types,
                           (if_true->is_literal ? operands.right : operands.left)->type,
                           operands.right->type);
    return negated_if(p, is_negated,
                      make_conditional(p->unit, type, question, operands.left, operands.right));
}

// Null if the op is not one that can take a negation into itself.
static const Expression *test_of(Printer *p, const Op *op, bool is_negated) {
    switch (op->code) {
    case OP_NOT:
        return test_expression(p, op_operand(op, 0), !is_negated);
    case OP_AND:
    case OP_OR:
        return logical(p, op->code == OP_AND, op_operand(op, 0), false, op_operand(op, 1),
                       is_negated);
    case OP_CONVERT:
        return test_against_zero(p, op_operand(op, 0), is_negated);
    case OP_IF:
    case OP_SELECT:
        return choice(p, op, is_negated);
    default:
        return op_class(op) == CLASS_OPERATOR ? comparison(p, op, is_negated) : NULL;
    }
}

const Expression *test_expression(Printer *p, const Value *test, bool is_negated) {
    if (ir_is_constant(test))
        return loose_value(p, ir_bool(p->unit->module, is_zero(test) == is_negated));
    const Op *op = inline_op(p->plan, test);
    const Expression *expression = op ? test_of(p, op, is_negated) : NULL;
    return expression ? expression : negated_if(p, is_negated, loose_value(p, test));
}

const Expression *operator_expression(Printer *p, const Op *op) {
    if (op->code == OP_IF || op->code == OP_SELECT)
        return choice(p, op, false);
    const Type *type = op_result(op)->type;
    if (type->kind == TYPE_BOOL)
        return test_of(p, op, false);
    switch (op->code) {
    case OP_NEG:
    case OP_NOT:
        return make_prefix(p->unit, type, op_info[op->code].spelling,
                           exact_value(p, op_operand(op, 0)));
    case OP_SHL:
    case OP_SHR:
        return shift(p, op);
    case OP_DIFFERENCE:
        return difference(p, op);
    default:
        return arithmetic(p, op);
    }
}
