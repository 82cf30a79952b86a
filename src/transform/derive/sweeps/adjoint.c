// adjoint.c: the adjoints of values, and how arithmetic passes them on.
//
// An adjoint is a variable in the reverse of its value's region, made when something is first added
// to it. Promotion later turns these into values, and folding drops their zeros.
#include "transform/derive/sweeps/sweep.h"

#include "transform/derive/rules.h"

static Value *variable_for(Sweep *sweep, ValueMap *variables, const Value *source, const Type *type,
                           const char *prefix) {
    Value *variable = value_map_find(variables, source);
    if (variable)
        return variable;
    const SweptRegion *swept = step_of(sweep, ir_region_of(source)->last)->swept;
    Builder b = builder_before(sweep->module, swept->preamble);
    variable = ir_variable(&b, type, derived_name(sweep->context, prefix, source->name));
    ir_store(&b, variable, ir_zero(sweep->module, type));
    value_map_set(variables, source, variable);
    return variable;
}

static Value *adjoint_variable(Sweep *sweep, const Value *source) {
    return variable_for(sweep, &sweep->adjoints, source, zero_derivative(sweep, source->type)->type,
                        "d");
}

Value *adjoint_or_null(const Sweep *sweep, Builder *b, const Value *source) {
    Value *variable = value_map_find(&sweep->adjoints, source);
    return variable ? ir_load(b, variable) : NULL;
}

Value *adjoint_of(const Sweep *sweep, Builder *b, const Value *source) {
    Value *adjoint = adjoint_or_null(sweep, b, source);
    return adjoint ? adjoint : zero_derivative(sweep, source->type);
}

Value *was_used(const Sweep *sweep, Builder *b, const Value *source) {
    Value *flag = value_map_find(&sweep->flags, source);
    return flag ? ir_load(b, flag) : ir_bool(sweep->module, false);
}

void add_adjoint(Sweep *sweep, Builder *b, const Value *source, Value *amount) {
    if (!is_active(sweep->activity, source))
        return;
    Value *variable = adjoint_variable(sweep, source);
    if (is_float(source->type))
        ir_accumulate(b, variable, amount);
    else
        ir_store(b, variable, merge_bits(sweep, b, source->type, ir_load(b, variable), amount));
    if (needs_use_flag(sweep->usage, source))
        ir_store(b, variable_for(sweep, &sweep->flags, source, ir_type(b, TYPE_BOOL), "used"),
                 ir_bool(sweep->module, true));
}

void set_adjoint(Sweep *sweep, Builder *b, const Value *source, Value *adjoint) {
    ir_store(b, adjoint_variable(sweep, source), adjoint);
}

static bool computes_the_same(const Op *first, const Op *second) {
    if (first->code != second->code || first->flags != second->flags ||
        op_result(first)->type != op_result(second)->type)
        return false;
    for (int i = 0; i < first->operands.count; i++)
        if (op_operand(first, i) != op_operand(second, i))
            return false;
    return true;
}

static Op *find_equal_op(const Op *op) {
    int operand = ir_is_constant(op_operand(op, 0)) ? op->operands.count - 1 : 0;
    FOR_EACH_USE (use, op_operand(op, operand))
        if (use->user != op && use->user->parent == op->parent && use->user->origin &&
            computes_the_same(use->user, op))
            return use->user;
    return NULL;
}

static bool lies_between(const Op *op, const Op *first, const Op *last) {
    for (; first != last; first = first->next)
        if (first == op)
            return true;
    return false;
}

static void replace_in_partial(Partial *partial, const Value *old, Value *replacement) {
    Value **parts[] = {&partial->factor, &partial->second_factor, &partial->divisor,
                       &partial->condition};
    for (int i = 0; i < COUNT_OF(parts); i++)
        if (*parts[i] == old)
            *parts[i] = replacement;
}

// Lets the op that is already there serve, so that sin and cos, say, are each kept once. One that
// comes later moves up.
static void share_op(const Op *forward, Op *op, Partial *partial) {
    Op *equal = find_equal_op(op);
    if (!equal)
        return;
    if (equal->origin->index >= op->origin->index && !lies_between(equal, forward, op)) {
        op_move(equal, op->parent, op);
        equal->origin = op->origin;
    }
    for (int i = 0; i < op->results.count; i++) {
        ir_replace_uses(op->results.items[i], equal->results.items[i]);
        replace_in_partial(partial, op->results.items[i], equal->results.items[i]);
    }
    op_erase(op);
}

// A partial is built beside its op in the forward sweep, so that the planner may choose between
// keeping it and keeping what it is made from.
Partial forward_partial(const Sweep *sweep, const Op *op, int operand, int result) {
    Op *forward = step_of(sweep, op)->forward;
    Builder b = builder_after(sweep->module, forward);
    b.origin = op;
    Partial partial = chosen_partial(sweep->key.subject, &b, op, forward, operand, result);
    OpList made = {0};
    for (Op *next = forward->next; next != b.next; next = next->next)
        PUSH(sweep->context, made, next);
    FOR_EACH (Op *const, next, made)
        share_op(forward, *next, &partial);
    return guarded_partial(sweep->key.subject, partial, op, operand);
}

void reverse_arithmetic(Sweep *sweep, Builder *b, const Op *op) {
    FOR_EACH (Value *const, result, op->results) {
        Value *seed = adjoint_or_null(sweep, b, *result);
        for (int i = 0; seed && i < op->operands.count; i++) {
            const Value *operand = op_operand(op, i);
            if (!is_active(sweep->activity, operand) || !has_partial(op, i))
                continue;
            Partial partial = forward_partial(sweep, op, i, (*result)->position);
            Builder chosen = builder_if(b, partial.condition);
            Value *share = adjoint_share(sweep, &chosen, *result, i, partial, seed);
            add_adjoint(sweep, &chosen, operand,
                        ir_convert(&chosen, share, zero_derivative(sweep, operand->type)->type));
        }
    }
}
