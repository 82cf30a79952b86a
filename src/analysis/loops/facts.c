// facts.c: takes conditions apart, and reads comparisons of integers as polynomials.
#include "analysis/loops/facts.h"

#include "analysis/loops/bounds.h"
#include "ir/comparison.h"

void add_fact(Context *context, FactList *facts, const Value *condition, bool truth) {
    FOR_EACH (const Fact, fact, *facts)
        if (fact->condition == condition)
            return;
    const Op *op = condition->op;
    bool is_negation = ir_defined_by(condition, OP_NOT);
    bool is_conjunction = ir_defined_by(condition, truth ? OP_AND : OP_OR);
    // A choice with one arm that is the wrong constant must have taken the other.
    bool way = is_chosen(condition) && ir_is_integer(chosen_way(condition, false), !truth);
    bool is_forced =
        way || (is_chosen(condition) && ir_is_integer(chosen_way(condition, true), !truth));
    PUSH(context, *facts, ((Fact){condition, truth, is_negation || is_conjunction || is_forced}));
    if (is_negation)
        add_fact(context, facts, op_operand(op, 0), !truth);
    for (int i = 0; i < 2 && is_conjunction; i++)
        add_fact(context, facts, op_operand(op, i), truth);
    if (is_forced) {
        add_fact(context, facts, op_operand(op, 0), way);
        add_fact(context, facts, chosen_way(condition, way), truth);
    }
}

FactList facts_at(Context *context, const Op *op) {
    FactList facts = {0};
    for (const Region *region = op->parent; region->owner; region = region->owner->parent)
        if (region->owner->code == OP_IF)
            add_fact(context, &facts, op_operand(region->owner, 0),
                     region == region->owner->regions[0]);
    return facts;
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
