// early_adjoints.c: adjoints that are known before the value is computed.
//
// That is so when every way from the value to its scope's seeds is linear, with coefficients that
// can be had in advance.
#include "analysis/numbers/numbers.h"
#include "transform/derive/sweeps/sweep.h"

enum { NOT_PASSED = -1, LOOKAHEAD = 32 };

static int passed_to_yield(const Activity *activity, const Value *value, const Region *region);

static bool passes_unscaled(const Use *use) {
    switch (use->user->code) {
    case OP_ADD:
    case OP_CONVERT:
        return true;
    case OP_SUB:
        return use->position == 0;
    case OP_FMA:
        return use->position == 2;
    default:
        return false;
    }
}

// The result of a branch that the value is added into on both sides, and used for nothing else.
static const Value *passed_through_branch(const Activity *activity, const Value *value,
                                          const Op *branch) {
    int position = passed_to_yield(activity, value, branch->regions[0]);
    if (position == NOT_PASSED || position != passed_to_yield(activity, value, branch->regions[1]))
        return NULL;
    return branch->results.items[position];
}

// The value whose adjoint this use receives unchanged, or null.
static const Value *passed_by_use(const Activity *activity, const Use *use) {
    const Op *user = use->user;
    if (!op_is_loop(user))
        return passes_unscaled(use) ? op_result(user) : NULL;
    int position = use->position - loop_first_initial(user);
    return is_sum(activity, user, position) ? user->results.items[position] : NULL;
}

// The position at which `region` yields the value plus other terms, if it does nothing else with
// it.
static int passed_to_yield(const Activity *activity, const Value *value, const Region *region) {
    while (value) {
        const Use *only = NULL;
        const Op *holder = NULL;
        FOR_EACH_USE (use, value) {
            const Op *ancestor = op_ancestor_in(use->user, region);
            if (!ancestor || !is_active_use(activity, use))
                continue;
            if (holder && (holder != ancestor || holder->code != OP_IF))
                return NOT_PASSED;
            holder = ancestor;
            only = use;
        }
        if (!holder || (holder->code != OP_IF && holder != only->user))
            return NOT_PASSED;
        if (holder->code == OP_YIELD)
            return only->position;
        value = holder->code == OP_IF ? passed_through_branch(activity, value, holder)
                                      : passed_by_use(activity, only);
    }
    return NOT_PASSED;
}

bool is_sum(const Activity *activity, const Op *loop, int position) {
    const Value *argument = loop_carried(loop, position).argument;
    return is_float(argument->type) &&
           passed_to_yield(activity, argument, loop->regions[0]) == position;
}

// One look ahead from an op. With no builder it only finds out whether it can be done.
typedef struct {
    const Sweep *sweep;
    const Op *op;
    Builder *b;
    int budget;
    bool has_failed;
} Lookahead;

static Value *give_up(Lookahead *lookahead) {
    lookahead->has_failed = true;
    return NULL;
}

static bool is_unchanged_load(const Sweep *sweep, const Op *from, const Op *load) {
    if (load->code != OP_LOAD || load->flags)
        return false;
    const BitSet *objects = objects_of(sweep, op_operand(load, 0));
    for (const Op *op = from; op != load; op = op->next) {
        const Effects *effects = effects_in(sweep, op);
        if (effects->is_observable || bitset_intersects(&effects->clobbers, objects))
            return false;
    }
    return true;
}

// A value of the scope's region, computed ahead of its turn if need be.
static Value *in_advance(Lookahead *lookahead, Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || op->parent != lookahead->op->parent || op->index < lookahead->op->index)
        return primal_of(lookahead->sweep, value);
    bool can_move = op_is_repeatable(op) ? !op_may_trap(op)
                                         : is_unchanged_load(lookahead->sweep, lookahead->op, op);
    if (!can_move || lookahead->budget-- <= 0)
        return give_up(lookahead);
    ValueMap operands = {.context = lookahead->sweep->context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&operands, op_operand(op, i), in_advance(lookahead, op_operand(op, i)));
    if (!lookahead->b)
        return NULL;
    Op *copy = clone_op(lookahead->b, op, &operands);
    copy->origin = NULL;
    return copy->results.items[value->position];
}

static Value *adjoint_ahead(Lookahead *lookahead, const Value *value);

static Partial linear_partial(Lookahead *lookahead, const Use *use) {
    const Op *user = use->user;
    if (user->code == OP_NEG || (user->code == OP_SUB && use->position == 1))
        return (Partial){.is_negative = true};
    if (user->code == OP_MUL || user->code == OP_FMA)
        return (Partial){.factor = in_advance(lookahead, op_operand(user, 1 - use->position))};
    if (user->code == OP_DIV && use->position == 0)
        return (Partial){.divisor = in_advance(lookahead, op_operand(user, 1))};
    give_up(lookahead);
    return (Partial){0};
}

static Value *share_of_use(Lookahead *lookahead, const Use *use) {
    const Sweep *sweep = lookahead->sweep;
    if (use->user->code == OP_YIELD && seed_flag(sweep, use->position))
        give_up(lookahead);
    if (use->user->code == OP_YIELD)
        return sweep->scope->seeds.items[use->position];
    const Value *passed = passed_by_use(sweep->activity, use);
    if (passed)
        return adjoint_ahead(lookahead, passed);
    Partial partial = linear_partial(lookahead, use);
    if (lookahead->has_failed)
        return NULL;
    Value *seed = adjoint_ahead(lookahead, op_result(use->user));
    if (!seed || !lookahead->b)
        return NULL;
    partial = guarded_partial(sweep, partial, use->user, use->position);
    return apply_partial(lookahead->b, partial, seed, keeps_zero(sweep, op_result(use->user)));
}

static Value *share_of_branch(Lookahead *lookahead, const Value *value, const Op *holder) {
    const Value *passed = NULL;
    if (holder->code == OP_IF)
        passed = passed_through_branch(lookahead->sweep->activity, value, holder);
    return passed ? adjoint_ahead(lookahead, passed) : give_up(lookahead);
}

static bool is_first_use_in(const Sweep *sweep, const Use *use, const Op *holder) {
    for (const Use *other = use->previous; other; other = other->previous)
        if (op_contains(holder, other->user) && is_active_use(sweep->activity, other))
            return false;
    return true;
}

static Value *adjoint_ahead(Lookahead *lookahead, const Value *value) {
    const Sweep *sweep = lookahead->sweep;
    if (!is_float(value->type) || lookahead->budget-- <= 0)
        return give_up(lookahead);
    Value *total = NULL;
    FOR_EACH_USE (use, value) {
        if (lookahead->has_failed || !is_active_use(sweep->activity, use))
            continue;
        const Op *holder = op_ancestor_in(use->user, sweep->scope->source);
        if (holder != use->user && holder->code == OP_IF && !is_first_use_in(sweep, use, holder))
            continue;
        Value *share = holder == use->user ? share_of_use(lookahead, use)
                                           : share_of_branch(lookahead, value, holder);
        if (!share || !lookahead->b)
            continue;
        share = ir_convert(lookahead->b, share, zero_derivative(sweep, value->type)->type);
        total = total ? ir_binary(lookahead->b, OP_SUM, total, share) : share;
    }
    return total;
}

// The budget grows with the region, so that a long sum of calls is followed to its end.
static Lookahead lookahead_from(const Sweep *sweep, const Value *result, Builder *b) {
    const Op *op = result->op;
    return (Lookahead){sweep, op, b, LOOKAHEAD + (op->parent->last->index - op->last_index), false};
}

bool has_early_adjoint(const Sweep *sweep, const Value *result) {
    Lookahead lookahead = lookahead_from(sweep, result, NULL);
    adjoint_ahead(&lookahead, result);
    return !lookahead.has_failed;
}

Value *early_adjoint(Sweep *sweep, Builder *b, const Value *result) {
    Lookahead lookahead = lookahead_from(sweep, result, b);
    Value *adjoint = adjoint_ahead(&lookahead, result);
    if (adjoint && !ir_is_constant(adjoint) && !adjoint->name)
        adjoint->name = derived_name(sweep->context, "d", result->name);
    return adjoint;
}
