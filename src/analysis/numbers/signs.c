// signs.c: the rules of signs, applied backward from a value until a budget runs out.
#include "analysis/numbers/numbers.h"

typedef unsigned Signs; // A set of Sign.

enum {
    NOT_NEGATIVE = SIGN_ZERO | SIGN_POSITIVE,
    NOT_ZERO = SIGN_NEGATIVE | SIGN_POSITIVE,
    ANY_SIGN = SIGN_NEGATIVE | SIGN_ZERO | SIGN_POSITIVE,
    MOST_VALUES = 96,
    MOST_BRANCHES = 8,
};

// A carried value that is taken not to be negative, while its next value is looked at.
typedef struct Hypothesis {
    const Value *argument;
    const struct Hypothesis *outer;
} Hypothesis;

typedef struct {
    int budget;
    const Hypothesis *hypothesis;
} Query;

static Signs signs_of(Query query, const Value *value);

// Sums and products lean to the left, so a first operand gets more of the budget than a second.
static Query greater_part(Query query) { return (Query){query.budget * 3 / 4, query.hypothesis}; }
static Query lesser_part(Query query) { return (Query){(query.budget + 2) / 4, query.hypothesis}; }

static Signs sign_of_number(long double number) {
    if (number < 0)
        return SIGN_NEGATIVE;
    return number > 0 ? SIGN_POSITIVE : SIGN_ZERO;
}

static Signs negated(Signs x) { return swapped_orders(x); }
static Signs magnitude(Signs x) { return (x | negated(x)) & NOT_NEGATIVE; }

static Signs sum(Signs x, Signs y) {
    return ((x | y) & NOT_ZERO) == NOT_ZERO ? ANY_SIGN : ((x | y) & NOT_ZERO) | (x & y & SIGN_ZERO);
}

static Signs product(Signs x, Signs y) {
    return ((x | y) & SIGN_ZERO) | (x & y & NOT_ZERO ? SIGN_POSITIVE : 0) |
           (x & negated(y) & NOT_ZERO ? SIGN_NEGATIVE : 0);
}

static Signs maximum(Signs x, Signs y) {
    Signs below_zero = x & y & SIGN_NEGATIVE;
    bool has_positive = x == SIGN_POSITIVE || y == SIGN_POSITIVE;
    return has_positive ? SIGN_POSITIVE : ((x | y) & NOT_NEGATIVE) | below_zero;
}

// ---- Branches ----

// The signs of a number that compares with `bound` in one of those orders.
static Signs signs_in_order(unsigned orders, Signs bound) {
    Signs below = bound & SIGN_POSITIVE ? ANY_SIGN : SIGN_NEGATIVE;
    Signs above = bound & SIGN_NEGATIVE ? ANY_SIGN : SIGN_POSITIVE;
    return (orders & ORDER_LESS ? below : 0) | (orders & ORDER_EQUAL ? bound : 0) |
           (orders & ORDER_GREATER ? above : 0);
}

static Signs signs_if(const Value *value, const Value *condition, bool holds) {
    if (condition->kind != VALUE_RESULT)
        return ANY_SIGN;
    const Op *test = condition->op;
    if (test->code == OP_NOT)
        return signs_if(value, op_operand(test, 0), !holds);
    if (!op_is_comparison(test) || op_operand(test, 0) != value ||
        op_operand(test, 1)->kind != VALUE_FLOAT)
        return ANY_SIGN;
    unsigned orders = comparison_orders(test->code);
    return signs_in_order(holds ? orders : ~orders, sign_of_number(op_operand(test, 1)->real));
}

static Signs operand_signs(Query query, const Op *op, int operand) {
    const Value *value = op_operand(op, operand);
    Signs signs = signs_of(query, value);
    for (int i = 0; i < MOST_BRANCHES && op_enclosing(op); i++, op = op_enclosing(op)) {
        const Op *branch = op_enclosing(op);
        if (branch->code == OP_IF)
            signs &= signs_if(value, op_operand(branch, 0), op->parent == branch->regions[0]);
    }
    return signs;
}

// ---- Ops ----

static Signs signs_of_carried(Query query, Carried carried) {
    for (const Hypothesis *known = query.hypothesis; known; known = known->outer)
        if (known->argument == carried.argument)
            return NOT_NEGATIVE;
    Hypothesis hypothesis = {carried.argument, query.hypothesis};
    Signs signs = signs_of(lesser_part(query), carried.initial);
    query.hypothesis = &hypothesis;
    signs |= signs_of(greater_part(query), carried.next);
    return signs & SIGN_NEGATIVE ? ANY_SIGN : signs;
}

static Signs signs_of_argument(Query query, const Value *argument) {
    const Op *loop = argument->region->owner;
    if (!loop)
        return is_integer(argument->type) ? SIGN_POSITIVE : ANY_SIGN;
    int position = argument->position - loop_first_argument(loop);
    if (position >= 0)
        return signs_of_carried(query, loop_carried(loop, position));
    return signs_in_order(ORDER_EQUAL | ORDER_GREATER, signs_of(query, op_operand(loop, 0)));
}

static bool is_even(const Value *exponent) {
    return ir_is_real(exponent, 2) || ir_is_real(exponent, 4);
}

static Signs signs_of_binary(Query query, const Op *op) {
    Signs x = operand_signs(greater_part(query), op, 0);
    if (op->code == OP_MUL && ir_is_spelled_alike(op_operand(op, 0), op_operand(op, 1)))
        return magnitude(x);
    Signs y = operand_signs(lesser_part(query), op, 1);
    switch (op->code) {
    case OP_ADD:
        return sum(x, y);
    case OP_SUB:
        return sum(x, negated(y));
    case OP_MUL:
        return product(x, y);
    case OP_DIV:
        return product(x, y & NOT_ZERO) | (is_integer(op_result(op)->type) ? SIGN_ZERO : 0);
    case OP_FMAX:
        return maximum(x, y);
    case OP_FMIN:
        return negated(maximum(negated(x), negated(y)));
    case OP_HYPOT:
        return sum(magnitude(x), magnitude(y));
    default:
        if (is_even(op_operand(op, 1)))
            return magnitude(x);
        return x & SIGN_NEGATIVE ? ANY_SIGN : x;
    }
}

static Signs signs_of_result(Query query, const Op *op, int position) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_FMAX:
    case OP_FMIN:
    case OP_HYPOT:
    case OP_POW:
        return signs_of_binary(query, op);
    case OP_NEG:
        return negated(operand_signs(query, op, 0));
    case OP_FABS:
    case OP_SQRT:
        return magnitude(operand_signs(query, op, 0));
    case OP_CONVERT:
        return is_float(op_result(op)->type) ? operand_signs(query, op, 0) : ANY_SIGN;
    case OP_EXP:
    case OP_EXP2:
    case OP_EXP10:
        return NOT_NEGATIVE;
    case OP_COSH:
        return SIGN_POSITIVE;
    case OP_SELECT:
        query.budget /= 2;
        return (operand_signs(query, op, 1) &
                signs_if(op_operand(op, 1), op_operand(op, 0), true)) |
               (operand_signs(query, op, 2) &
                signs_if(op_operand(op, 2), op_operand(op, 0), false));
    case OP_IF:
        query.budget /= 2;
        return operand_signs(query, op->regions[0]->last, position) |
               operand_signs(query, op->regions[1]->last, position);
    case OP_FOR:
    case OP_LOOP:
        return signs_of_carried(query, loop_carried(op, position));
    default:
        return ANY_SIGN;
    }
}

static Signs signs_of(Query query, const Value *value) {
    if (value->kind == VALUE_FLOAT || value->kind == VALUE_INTEGER)
        return sign_of_number(value->kind == VALUE_FLOAT ? value->real : value->integer);
    if (ir_is_constant(value) || query.budget-- <= 0)
        return ANY_SIGN;
    return value->kind == VALUE_ARGUMENT ? signs_of_argument(query, value)
                                         : signs_of_result(query, value->op, value->position);
}

bool may_have_sign(const Op *op, int operand, Sign sign) {
    return operand_signs((Query){.budget = MOST_VALUES}, op, operand) & sign;
}
