// guards.c: reads the conditions around an op as facts about polynomials.
#include "gpu/derive/guards.h"

#include "analysis/loops/bounds.h"

// ---- Polynomials ----

static Polynomial expand(const Value *value, int depth) {
    if (ir_is_constant(value))
        return polynomial_of(value);
    const Op *op = value->kind == VALUE_RESULT && depth > 0 ? value->op : NULL;
    if (op && op->code == OP_CONVERT && is_integer(op_operand(op, 0)->type) &&
        type_size(value->type) >= (int64_t)sizeof(int))
        return expand(op_operand(op, 0), depth - 1);
    if (!op || (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_MUL))
        return polynomial_variable(value);
    Polynomial x = expand(op_operand(op, 0), depth - 1), y = expand(op_operand(op, 1), depth - 1);
    return op->code == OP_MUL ? polynomial_multiply(x, y)
                              : polynomial_add(x, op->code == OP_ADD ? 1 : -1, y);
}

Polynomial index_polynomial(const Value *integer) {
    enum { DEEPEST = 12 };
    return expand(integer, DEEPEST);
}

bool is_never_negative(Polynomial polynomial) {
    for (const Term *term = polynomial.terms; term < polynomial.terms + polynomial.term_count;
         term++) {
        if (term->coefficient < 0)
            return false;
        for (int i = 0; i < term->degree; i++)
            if (value_range(term->factors[i]).low < 0)
                return false;
    }
    return !polynomial.is_unknown;
}

// ---- Guards ----

static void add_guards(Context *context, GuardList *guards, const Value *condition, bool truth) {
    const Op *op = condition->kind == VALUE_RESULT ? condition->op : NULL;
    bool is_choice = is_chosen(condition);
    bool way = is_choice && ir_is_integer(chosen_way(condition, false), !truth);
    if (op && op->code == OP_NOT) {
        add_guards(context, guards, op_operand(op, 0), !truth);
    } else if (op && op->code == (truth ? OP_AND : OP_OR)) {
        add_guards(context, guards, op_operand(op, 0), truth);
        add_guards(context, guards, op_operand(op, 1), truth);
    } else if (op && is_choice && (way || ir_is_integer(chosen_way(condition, true), !truth))) {
        add_guards(context, guards, op_operand(op, 0), way);
        add_guards(context, guards, chosen_way(condition, way), truth);
    } else {
        PUSH(context, *guards, ((Guard){condition, truth}));
    }
}

GuardList guards_of(Context *context, const Op *op) {
    GuardList guards = {0};
    for (const Region *region = op->parent; region->owner; region = region->owner->parent) {
        const Op *owner = region->owner;
        if (owner->code == OP_IF)
            add_guards(context, &guards, op_operand(owner, 0), region == owner->regions[0]);
        else if (owner->code == OP_FOR)
            PUSH(context, guards, ((Guard){loop_counter(owner), true}));
    }
    return guards;
}

const Op *loop_counted_by(Guard guard) {
    const Op *owner = guard.value->kind == VALUE_ARGUMENT ? ir_region_of(guard.value)->owner : NULL;
    return owner && owner->code == OP_FOR && loop_counter(owner) == guard.value ? owner : NULL;
}

bool read_inequality(Guard guard, Polynomial *lesser, Polynomial *greater) {
    const Op *loop = loop_counted_by(guard);
    if (loop) {
        *lesser = polynomial_variable(guard.value);
        *greater = index_polynomial(op_operand(loop, 1));
        return true;
    }
    const Op *test = guard.value->kind == VALUE_RESULT ? guard.value->op : NULL;
    if (!test || !is_ordering(test) || !is_integer(op_operand(test, 0)->type))
        return false;
    int side = lesser_operand(test, guard.truth);
    bool is_strict = (test->code == OP_LT || test->code == OP_GT) == guard.truth;
    *lesser = index_polynomial(op_operand(test, side));
    *greater = polynomial_add(index_polynomial(op_operand(test, !side)), !is_strict,
                              polynomial_constant(1));
    return true;
}

bool read_equation(Guard guard, Polynomial *difference) {
    const Op *test = ir_defined_by(guard.value, guard.truth ? OP_EQ : OP_NE);
    if (!test || !is_integer(op_operand(test, 0)->type))
        return false;
    *difference = polynomial_add(index_polynomial(op_operand(test, 0)), -1,
                                 index_polynomial(op_operand(test, 1)));
    return true;
}
