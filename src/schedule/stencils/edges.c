// edges.c: settles the tests and the remainders by which a stencil finds the edge of its grid.
//
//     i == 0 ? n - 1 : i - 1,    (i + n - 1) % n,    (i - 1) & (n - 1)    =>    i - 1
//
// Integers are read modulo the counter's width. The limits on the interior's bounds then make each
// one that is rewritten equal to the whole number that it is read as.
#include "schedule/stencils/grid.h"

#include "analysis/loops/polynomial.h"
#include "opt/fold.h"

static Polynomial modular_polynomial(const Value *value, int depth) {
    const Op *op = value->kind == VALUE_RESULT && depth > 0 ? value->op : NULL;
    if (op && (op->code == OP_ADD || op->code == OP_SUB))
        return polynomial_add(modular_polynomial(op_operand(op, 0), depth - 1),
                              op->code == OP_ADD ? 1 : -1,
                              modular_polynomial(op_operand(op, 1), depth - 1));
    if (op && op->code == OP_CONVERT && is_integer(op_operand(op, 0)->type) &&
        type_size(op_operand(op, 0)->type) == type_size(value->type))
        return modular_polynomial(op_operand(op, 0), depth - 1);
    return exact_polynomial_of(value);
}

static Polynomial read_in(const Value *value, const Type *type) {
    enum { DEEPEST = 6 };
    return type_size(value->type) == type_size(type) ? modular_polynomial(value, DEEPEST)
                                                     : exact_polynomial_of(value);
}

// `value` minus `origin`. Unless they have the same width, both are read as whole numbers.
static Polynomial difference(const Value *value, const Value *origin) {
    return polynomial_subtract(read_in(value, origin->type), read_in(origin, value->type));
}

static bool is_small(Polynomial polynomial, int64_t *number) {
    return polynomial_as_constant(polynomial, number) && *number >= -WIDEST_MARGIN &&
           *number <= WIDEST_MARGIN;
}

static const Value *bound_of(const Axis *axis, End end) {
    return op_operand(axis->loop, end == GREATEST);
}

// Keeps `counter + offset` from being negative.
static void keep_natural(Axis *axis, int64_t offset) {
    const Value *lower = bound_of(axis, LEAST);
    bool is_known = lower->kind == VALUE_INTEGER && lower->integer > 0;
    widen_margin(axis, LEAST, is_known && lower->integer >= -offset ? 0 : -offset);
}

// ---- Tests ----

// The test compares `counter + offset`, on that side, with one of the loop's bounds plus `limit`.
static bool read_test(const Axis *axis, const Op *test, int side, End end, int64_t *offset,
                      int64_t *limit) {
    return is_small(difference(op_operand(test, side), loop_counter(axis->loop)), offset) &&
           is_small(difference(op_operand(test, !side), bound_of(axis, end)), limit);
}

static Value *settle_test(Module *module, Axis *axis, const Op *test, int side, End end) {
    int64_t offset = 0, limit = 0;
    if (!read_test(axis, test, side, end, &offset, &limit))
        return NULL;
    const Value *other = op_operand(test, !side);
    if (!is_signed(other->type)) {
        if (end == LEAST && limit < 0 && (other->kind != VALUE_INTEGER || other->integer < 0))
            return NULL;
        keep_natural(axis, offset);
    }
    unsigned orders = comparison_orders(test->code);
    orders = side ? swapped_orders(orders) : orders;
    bool truth = orders & (end == LEAST ? ORDER_GREATER : ORDER_LESS);
    int may_touch = truth == ((orders & ORDER_EQUAL) != 0);
    widen_margin(axis, end, (end == LEAST ? limit - offset + 1 : offset - limit) - may_touch);
    return ir_bool(module, truth);
}

// ---- Wraps ----

// What a remainder divides by, or one more than a mask, minus the loop's upper bound.
static bool read_period(const Axis *axis, const Op *wrap, int64_t *excess) {
    if (!is_small(difference(op_operand(wrap, 1), bound_of(axis, GREATEST)), excess))
        return false;
    *excess += wrap->code == OP_AND;
    return wrap->code == OP_REM || !axis->has_mask || axis->mask_excess == *excess;
}

// The dividend is `counter + offset` and up to two periods.
static bool read_dividend(const Axis *axis, const Op *wrap, int64_t *offset) {
    const Value *counter = loop_counter(axis->loop);
    Polynomial rest = difference(op_operand(wrap, 0), counter);
    Polynomial period =
        polynomial_offset(read_in(op_operand(wrap, 1), counter->type), wrap->code == OP_AND);
    for (int periods = 0; periods <= 2; periods++)
        if (is_small(polynomial_add(rest, -periods, period), offset))
            return true;
    return false;
}

static bool settle_wrap(Axis *axis, const Op *wrap, int64_t *offset) {
    int64_t excess = 0;
    if (type_size(op_result(wrap)->type) != type_size(loop_counter(axis->loop)->type) ||
        !read_period(axis, wrap, &excess) || !read_dividend(axis, wrap, offset))
        return false;
    keep_natural(axis, *offset);
    widen_margin(axis, GREATEST, *offset - excess);
    axis->has_mask |= wrap->code == OP_AND;
    axis->mask_excess = wrap->code == OP_AND ? excess : axis->mask_excess;
    return true;
}

// ---- Ops ----

static bool is_on_integers(const Op *op) {
    const Type *type = op->operands.count == 2 ? op_operand(op, 0)->type : NULL;
    return type && is_integer(type) && type->kind >= TYPE_INT && type_size(type) <= 8;
}

static Value *settled_test(Module *module, Axis *axis, const Op *op) {
    Value *truth = NULL;
    for (int side = 0; side < 2 && op_is_comparison(op) && is_on_integers(op); side++)
        for (End end = LEAST; end <= GREATEST && !truth; end++)
            truth = settle_test(module, axis, op, side, end);
    return truth;
}

static bool is_settled_wrap(Axis *axis, const Op *op, int64_t *offset) {
    return (op->code == OP_REM || op->code == OP_AND) && is_on_integers(op) &&
           settle_wrap(axis, op, offset);
}

bool has_edges(Module *module, const Axis *axis) {
    Axis trial = *axis;
    FOR_EACH_NESTED_OP (op, axis->loop->regions[0])
        if (settled_test(module, &trial, op) || is_settled_wrap(&trial, op, &(int64_t){0}))
            return true;
    return false;
}

static Value *settled_value(Grid *grid, Op *op) {
    if (op->code == OP_SELECT && op_operand(op, 0)->kind == VALUE_INTEGER)
        return chosen_way(op_result(op), op_operand(op, 0)->integer);
    Builder b = builder_replacing(grid->module, op);
    if ((op->code == OP_AND || op->code == OP_OR || op->code == OP_NOT) &&
        op_result(op)->type->kind == TYPE_BOOL)
        return fold_logic_op(&b, op);
    FOR_EACH (Axis, axis, *grid) {
        int64_t offset = 0;
        Value *truth = settled_test(grid->module, axis, op);
        if (truth)
            return truth;
        if (is_settled_wrap(axis, op, &offset))
            return folded_convert(&b, folded_offset(&b, loop_counter(axis->loop), offset),
                                  op_result(op)->type);
    }
    return NULL;
}

static void settle_region(Grid *grid, const Region *region) {
    FOR_EACH_OP (op, region) {
        if (op->flags & OP_EDGE)
            continue;
        if (op->code == OP_IF && op_is_plain(op) && op_operand(op, 0)->kind == VALUE_INTEGER) {
            Region *arm = op->regions[!op_operand(op, 0)->integer];
            settle_region(grid, arm);
            replace_with_region(op, arm);
            continue;
        }
        for (int i = 0; i < op->region_count; i++)
            settle_region(grid, op->regions[i]);
        Value *value = op_is_pure(op) ? settled_value(grid, op) : NULL;
        if (value)
            op_replace(op, value);
    }
}

void settle_edges(Grid *grid) { settle_region(grid, LAST(*grid).loop->regions[0]); }
