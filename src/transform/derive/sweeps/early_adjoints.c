// early_adjoints.c: adjoints that are known before the value is computed.
//
// That is so when every way from the value to its scope's seeds is linear, with coefficients that
// can be had in advance. A way may lead through a branch or a select whose condition can be had in
// advance too. The value may then turn out to be unused, and a flag says so.
#include "analysis/numbers/numbers.h"
#include "opt/fold.h"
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
    bool may_be_unused; // Some way to the seeds is taken only under a condition.
} Lookahead;

static Value *give_up(Lookahead *lookahead) {
    lookahead->has_failed = true;
    return NULL;
}

static bool is_unchanged_load(const Sweep *sweep, const Op *from, const Op *load) {
    if (load->code != OP_LOAD || load->flags)
        return false;
    const BitSet *objects = objects_of(sweep, op_operand(load, 0));
    for (const Op *op = from; op != load; op = op_next_nested(op, from->parent)) {
        const Effects *effects = effects_in(sweep, op);
        if (op_contains(op, load))
            continue;
        if (effects->is_observable || bitset_intersects(&effects->clobbers, objects))
            return false;
    }
    return true;
}

// A value of the scope's region or of a branch in it, computed ahead of its turn if need be.
static Value *in_advance(Lookahead *lookahead, Value *value) {
    const Op *op = value->kind == VALUE_RESULT ? value->op : NULL;
    if (!op || op->index < lookahead->op->index)
        return primal_of(lookahead->sweep, value);
    bool can_move = op_is_repeatable(op) || compares_inputs(lookahead->sweep, op)
                        ? !op_may_trap(op)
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

bool is_known_in_advance(const Sweep *sweep, const Op *op, Value *value) {
    Lookahead lookahead = {sweep, op, .budget = LOOKAHEAD};
    in_advance(&lookahead, value);
    return !lookahead.has_failed;
}

static EarlyAdjoint adjoint_ahead(Lookahead *lookahead, const Value *value);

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

// ---- Shares of an adjoint ----

static Value *used_flag(const Lookahead *lookahead, EarlyAdjoint share) {
    return share.is_used ? share.is_used : ir_bool(lookahead->sweep->module, share.adjoint != NULL);
}

// A share that is not used is zero, whatever its partial.
static EarlyAdjoint only_if(const Lookahead *lookahead, Value *condition, EarlyAdjoint share) {
    Builder *b = lookahead->b;
    if (!b || !share.adjoint || !condition)
        return share;
    Value *zero = ir_zero(b->module, share.adjoint->type);
    Value *adjoint = folded_select(b, condition, share.adjoint, zero);
    return (EarlyAdjoint){adjoint,
                          folded_binary(b, OP_AND, condition, used_flag(lookahead, share))};
}

static EarlyAdjoint share_of_select(Lookahead *lookahead, const Use *use) {
    Value *condition = in_advance(lookahead, op_operand(use->user, 0));
    lookahead->may_be_unused = true;
    if (lookahead->b && use->position == 2)
        condition = folded_unary(lookahead->b, OP_NOT, condition);
    return only_if(lookahead, condition, adjoint_ahead(lookahead, op_result(use->user)));
}

static EarlyAdjoint share_of_yield(Lookahead *lookahead, const Use *use) {
    const Sweep *sweep = lookahead->sweep;
    if (use->user->parent != sweep->scope->source)
        return adjoint_ahead(lookahead, op_enclosing(use->user)->results.items[use->position]);
    if (seed_flag(sweep, use->position))
        give_up(lookahead);
    return (EarlyAdjoint){.adjoint = sweep->scope->seeds.items[use->position]};
}

static EarlyAdjoint share_of_use(Lookahead *lookahead, const Use *use) {
    const Sweep *sweep = lookahead->sweep;
    if (use->user->code == OP_YIELD)
        return share_of_yield(lookahead, use);
    if (use->user->code == OP_SELECT)
        return share_of_select(lookahead, use);
    if (step_of(sweep, use->user)->is_last_store)
        return (EarlyAdjoint){.adjoint = step_of(sweep, use->user)->seed};
    const Value *passed = passed_by_use(sweep->activity, use);
    if (passed)
        return adjoint_ahead(lookahead, passed);
    Partial partial = linear_partial(lookahead, use);
    if (lookahead->has_failed)
        return (EarlyAdjoint){0};
    EarlyAdjoint seed = adjoint_ahead(lookahead, op_result(use->user));
    if (!seed.adjoint || !lookahead->b)
        return (EarlyAdjoint){0};
    partial = guarded_partial(sweep->key.subject, partial, use->user, use->position);
    Value *share =
        apply_partial(lookahead->b, partial, seed.adjoint, keeps_zero(sweep, op_result(use->user)));
    return only_if(lookahead, seed.is_used, (EarlyAdjoint){.adjoint = share});
}

static EarlyAdjoint shares_in(Lookahead *lookahead, const Value *value, const Region *region);

// Each arm works out its share under a copy of the branch, where its loads are safe.
static EarlyAdjoint share_of_arms(Lookahead *lookahead, const Value *value, const Op *branch) {
    Value *condition = in_advance(lookahead, op_operand(branch, 0));
    Builder *b = lookahead->b;
    Op *copy = b ? ir_if(b, condition) : NULL;
    Value *adjoints[2], *flags[2];
    lookahead->may_be_unused = true;
    for (int i = 0; i < 2; i++) {
        Builder arm = b ? builder_within(b, copy->regions[i]) : (Builder){0};
        lookahead->b = b ? &arm : NULL;
        EarlyAdjoint share = shares_in(lookahead, value, branch->regions[i]);
        adjoints[i] =
            share.adjoint ? share.adjoint : zero_derivative(lookahead->sweep, value->type);
        flags[i] = used_flag(lookahead, share);
    }
    lookahead->b = b;
    if (!b)
        return (EarlyAdjoint){0};
    Value *adjoint = ir_if_result(b->module, copy, adjoints[0], adjoints[1]);
    return (EarlyAdjoint){adjoint, ir_if_result(b->module, copy, flags[0], flags[1])};
}

static EarlyAdjoint share_of_holder(Lookahead *lookahead, const Value *value, const Op *holder) {
    if (holder->code != OP_IF)
        return (EarlyAdjoint){.adjoint = give_up(lookahead)};
    const Value *passed = passed_through_branch(lookahead->sweep->activity, value, holder);
    return passed ? adjoint_ahead(lookahead, passed) : share_of_arms(lookahead, value, holder);
}

static bool is_first_use_in(const Sweep *sweep, const Use *use, const Op *holder) {
    for (const Use *other = use->previous; other; other = other->previous)
        if (op_contains(holder, other->user) && is_active_use(sweep->activity, other))
            return false;
    return true;
}

static EarlyAdjoint add_share(const Lookahead *lookahead, EarlyAdjoint total, EarlyAdjoint share) {
    if (!total.adjoint)
        return share;
    Value *sum = ir_binary(lookahead->b, OP_SUM, total.adjoint, share.adjoint);
    if (!total.is_used || !share.is_used)
        return (EarlyAdjoint){.adjoint = sum};
    return (EarlyAdjoint){sum, folded_binary(lookahead->b, OP_OR, total.is_used, share.is_used)};
}

// What the value's uses within the region give it.
static EarlyAdjoint shares_in(Lookahead *lookahead, const Value *value, const Region *region) {
    const Sweep *sweep = lookahead->sweep;
    EarlyAdjoint total = {0};
    FOR_EACH_USE (use, value) {
        const Op *holder = op_ancestor_in(use->user, region);
        if (lookahead->has_failed || !holder || !is_active_use(sweep->activity, use))
            continue;
        if (holder != use->user && holder->code == OP_IF && !is_first_use_in(sweep, use, holder))
            continue;
        EarlyAdjoint share = holder == use->user ? share_of_use(lookahead, use)
                                                 : share_of_holder(lookahead, value, holder);
        if (!share.adjoint || !lookahead->b)
            continue;
        const Type *type = zero_derivative(sweep, value->type)->type;
        share.adjoint = ir_convert(lookahead->b, share.adjoint, type);
        total = add_share(lookahead, total, share);
    }
    return total;
}

static EarlyAdjoint adjoint_ahead(Lookahead *lookahead, const Value *value) {
    if (!is_float(value->type) || lookahead->budget-- <= 0)
        return (EarlyAdjoint){.adjoint = give_up(lookahead)};
    return shares_in(lookahead, value, ir_region_of(value));
}

// ---- Looking ahead ----

// The budget grows with the region, so that a long sum of calls is followed to its end.
static Lookahead lookahead_from(const Sweep *sweep, const Value *result, Builder *b) {
    const Op *op = result->op;
    return (Lookahead){sweep, op, b,
                       .budget = LOOKAHEAD + (op->parent->last->index - op->last_index)};
}

// Where its one result is not used, such a call can run as it is.
static bool may_run_plainly(const Sweep *sweep, const Op *op) {
    const Effects *effects = effects_in(sweep, op);
    return op->code == OP_CALL && op->results.count == 1 && is_guarded(sweep->usage, op) &&
           !bitset_intersects(&effects->writes, &sweep->activity->shadowed) &&
           bitset_is_empty(&effects->allocates);
}

bool has_early_adjoint(const Sweep *sweep, const Value *result) {
    Lookahead lookahead = lookahead_from(sweep, result, NULL);
    adjoint_ahead(&lookahead, result);
    bool needs_flag = lookahead.may_be_unused && needs_use_flag(sweep->usage, result);
    return !lookahead.has_failed && (!needs_flag || may_run_plainly(sweep, result->op));
}

EarlyAdjoint early_adjoint(Sweep *sweep, Builder *b, const Value *result) {
    Lookahead lookahead = lookahead_from(sweep, result, b);
    EarlyAdjoint early = adjoint_ahead(&lookahead, result);
    if (early.adjoint && !ir_is_constant(early.adjoint) && !early.adjoint->name)
        early.adjoint->name = derived_name(sweep->context, "d", result->name);
    if (!needs_use_flag(sweep->usage, result))
        early.is_used = NULL;
    return early;
}
