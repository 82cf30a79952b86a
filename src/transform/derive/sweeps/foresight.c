// foresight.c: adjoints that are known before the value is computed.
//
// That is so when every way from the value to its scope's seeds is linear, with coefficients that
// can be had in advance.
#include "analysis/numbers/decisions.h"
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
} Foresight;

static Value *give_up(Foresight *foresight) {
    foresight->has_failed = true;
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
static Value *in_advance(Foresight *foresight, Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || op->parent != foresight->op->parent || op->index < foresight->op->index)
        return primal_of(foresight->sweep, value);
    bool can_move = op_is_repeatable(op) ? !op_may_trap(op)
                                         : is_unchanged_load(foresight->sweep, foresight->op, op);
    if (!can_move || foresight->budget-- <= 0)
        return give_up(foresight);
    ValueMap operands = {.context = foresight->sweep->context};
    for (int i = 0; i < op->operands.count; i++)
        value_map_set(&operands, op_operand(op, i), in_advance(foresight, op_operand(op, i)));
    if (!foresight->b)
        return NULL;
    Op *copy = clone_op(foresight->b, op, &operands);
    copy->origin = NULL;
    return copy->results.items[value->position];
}

static Value *adjoint_ahead(Foresight *foresight, const Value *value);

static Partial linear_partial(Foresight *foresight, const Use *use) {
    const Op *user = use->user;
    if (user->code == OP_NEG || (user->code == OP_SUB && use->position == 1))
        return (Partial){.is_negative = true};
    if (user->code == OP_MUL || user->code == OP_FMA)
        return (Partial){.factor = in_advance(foresight, op_operand(user, 1 - use->position))};
    if (user->code == OP_DIV && use->position == 0)
        return (Partial){.divisor = in_advance(foresight, op_operand(user, 1))};
    give_up(foresight);
    return (Partial){0};
}

static Value *share_of_use(Foresight *foresight, const Use *use) {
    const Sweep *sweep = foresight->sweep;
    if (use->user->code == OP_YIELD && seed_flag(sweep, use->position))
        give_up(foresight);
    if (use->user->code == OP_YIELD)
        return sweep->scope->seeds.items[use->position];
    const Value *passed = passed_by_use(sweep->activity, use);
    if (passed)
        return adjoint_ahead(foresight, passed);
    Partial partial = linear_partial(foresight, use);
    if (foresight->has_failed)
        return NULL;
    Value *seed = adjoint_ahead(foresight, op_result(use->user));
    if (!seed || !foresight->b)
        return NULL;
    partial = guarded_partial(sweep, partial, use->user, use->position);
    return apply_partial(foresight->b, partial, seed, keeps_zero(sweep, op_result(use->user)));
}

static Value *share_of_branch(Foresight *foresight, const Value *value, const Op *holder) {
    const Value *passed = NULL;
    if (holder->code == OP_IF)
        passed = passed_through_branch(foresight->sweep->activity, value, holder);
    return passed ? adjoint_ahead(foresight, passed) : give_up(foresight);
}

static bool is_first_use_in(const Sweep *sweep, const Use *use, const Op *holder) {
    for (const Use *other = use->previous; other; other = other->previous)
        if (op_contains(holder, other->user) && is_active_use(sweep->activity, other))
            return false;
    return true;
}

static Value *adjoint_ahead(Foresight *foresight, const Value *value) {
    const Sweep *sweep = foresight->sweep;
    if (!is_float(value->type) || foresight->budget-- <= 0)
        return give_up(foresight);
    Value *total = NULL;
    FOR_EACH_USE (use, value) {
        if (foresight->has_failed || !is_active_use(sweep->activity, use))
            continue;
        const Op *holder = op_ancestor_in(use->user, sweep->scope->source);
        if (holder != use->user && holder->code == OP_IF && !is_first_use_in(sweep, use, holder))
            continue;
        Value *share = holder == use->user ? share_of_use(foresight, use)
                                           : share_of_branch(foresight, value, holder);
        if (!share || !foresight->b)
            continue;
        share = ir_convert(foresight->b, share, zero_derivative(sweep, value->type)->type);
        total = total ? ir_binary(foresight->b, OP_SUM, total, share) : share;
    }
    return total;
}

// The budget grows with the region, so that a long sum of calls is followed to its end.
static Foresight foresight_from(const Sweep *sweep, const Value *result, Builder *b) {
    const Op *op = result->op;
    return (Foresight){sweep, op, b, LOOKAHEAD + (op->parent->last->index - op->last_index), false};
}

bool is_adjoint_foreseen(const Sweep *sweep, const Value *result) {
    Foresight foresight = foresight_from(sweep, result, NULL);
    adjoint_ahead(&foresight, result);
    return !foresight.has_failed;
}

Value *foresee_adjoint(Sweep *sweep, Builder *b, const Value *result) {
    Foresight foresight = foresight_from(sweep, result, b);
    Value *adjoint = adjoint_ahead(&foresight, result);
    if (adjoint && !ir_is_constant(adjoint) && !adjoint->name)
        adjoint->name = derived_name(sweep->context, "d", result->name);
    return adjoint;
}
