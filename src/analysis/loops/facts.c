// facts.c: takes conditions apart, and reads comparisons of integers as polynomials.
#include "analysis/loops/facts.h"

#include "ir/comparison.h"

#include <limits.h>

static const Fact *find_fact(FactList facts, const Value *condition) {
    FOR_EACH (const Fact, fact, facts)
        if (fact->condition == condition)
            return fact;
    return NULL;
}

void add_shallow_fact(Context *context, FactList *facts, const Value *condition, bool truth,
                      int depth) {
    if (find_fact(*facts, condition))
        return;
    const Op *op = condition->op;
    bool is_negation = ir_defined_by(condition, OP_NOT);
    bool is_conjunction = ir_defined_by(condition, truth ? OP_AND : OP_OR);
    // A choice with one arm that is the wrong constant must have taken the other.
    bool way = is_chosen(condition) && ir_is_integer(chosen_way(condition, false), !truth);
    bool is_forced =
        way || (is_chosen(condition) && ir_is_integer(chosen_way(condition, true), !truth));
    bool has_parts = depth > 0 && (is_negation || is_conjunction || is_forced);
    PUSH(context, *facts, ((Fact){condition, truth, has_parts}));
    if (!has_parts)
        return;
    if (is_negation)
        add_shallow_fact(context, facts, op_operand(op, 0), !truth, depth - 1);
    for (int i = 0; i < 2 && is_conjunction; i++)
        add_shallow_fact(context, facts, op_operand(op, i), truth, depth - 1);
    if (is_forced) {
        add_shallow_fact(context, facts, op_operand(op, 0), way, depth - 1);
        add_shallow_fact(context, facts, chosen_way(condition, way), truth, depth - 1);
    }
}

void add_fact(Context *context, FactList *facts, const Value *condition, bool truth) {
    add_shallow_fact(context, facts, condition, truth, INT_MAX);
}

FactList facts_at(Context *context, const Op *op) {
    FactList facts = {0};
    for (const Region *region = op->parent; region->owner; region = region->owner->parent)
        if (region->owner->code == OP_IF)
            add_fact(context, &facts, op_operand(region->owner, 0),
                     region == region->owner->regions[0]);
    return facts;
}

// The orders that `x` may have to `y` if the fact holds.
static unsigned orders_by_fact(Fact fact, const Value *x, const Value *y) {
    const Op *test = fact.condition->op;
    if (!test || test->operands.count != 2 || op_operand(test, 0) != x ||
        op_operand(test, 1) != y || !op_is_comparison(test))
        return ~0U;
    return fact.truth ? comparison_orders(test->code) : ~comparison_orders(test->code);
}

// The same within a FOR, where lower <= counter < upper.
static unsigned orders_by_loop(const Op *loop, const Value *x, const Value *y) {
    const Value *lower = op_operand(loop, 0), *upper = op_operand(loop, 1);
    if (y == upper && (x == lower || x == loop_counter(loop)))
        return ORDER_LESS;
    return x == lower && y == loop_counter(loop) ? ORDER_LESS | ORDER_EQUAL : ~0U;
}

unsigned known_orders(FactList facts, const Op *op, const Value *x, const Value *y) {
    unsigned orders = possible_orders(x->type);
    FOR_EACH (const Fact, fact, facts)
        orders &= orders_by_fact(*fact, x, y) & swapped_orders(orders_by_fact(*fact, y, x));
    for (const Op *loop = op_enclosing(op); loop; loop = op_enclosing(loop))
        if (loop->code == OP_FOR)
            orders &= orders_by_loop(loop, x, y) & swapped_orders(orders_by_loop(loop, y, x));
    return orders;
}

Value *known_truth(Module *module, FactList facts, const Op *op, const Value *condition) {
    const Fact *fact = find_fact(facts, condition);
    if (fact)
        return ir_bool(module, fact->truth);
    const Op *test = condition->op;
    unsigned holds = test ? comparison_orders(test->code) : 0;
    if (!holds)
        return NULL;
    unsigned orders = known_orders(facts, op, op_operand(test, 0), op_operand(test, 1));
    return (orders & holds) && (orders & ~holds) ? NULL : ir_bool(module, (orders & holds) != 0);
}

const Value *resolve_choices(FactList facts, const Value *value) {
    const Fact *fact = is_chosen(value) ? find_fact(facts, op_operand(value->op, 0)) : NULL;
    return fact ? resolve_choices(facts, chosen_way(value, fact->truth)) : value;
}

bool read_inequality(Fact fact, Polynomial *lesser, Polynomial *greater) {
    const Op *test = fact.condition->kind == VALUE_RESULT ? fact.condition->op : NULL;
    if (!test || !op_is_ordering(test) || !is_integer(op_operand(test, 0)->type))
        return false;
    int side = lesser_operand(test, fact.truth);
    bool is_strict = (test->code == OP_LT || test->code == OP_GT) == fact.truth;
    *lesser = exact_polynomial_of(op_operand(test, side));
    *greater = polynomial_offset(exact_polynomial_of(op_operand(test, !side)), !is_strict);
    return true;
}

bool read_equation(Fact fact, Polynomial *difference) {
    const Op *test = ir_defined_by(fact.condition, fact.truth ? OP_EQ : OP_NE);
    if (!test || !is_integer(op_operand(test, 0)->type))
        return false;
    *difference = polynomial_subtract(exact_polynomial_of(op_operand(test, 0)),
                                      exact_polynomial_of(op_operand(test, 1)));
    return true;
}
