// usage.c: finds the values that are *surely* used whenever their region's adjoint runs.
//
// It starts from "all are" and retracts until nothing changes. A store is a sure use unless its
// memory is read in a branch or for a choice. So is the last step of a recurrence. What is unused
// for any other reason is left to extremes.c.
#include "analysis/activity/usage.h"

#include "ir/comparison.h"

#include <math.h>

struct Usage {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    const Activity *activity;
    BitSet unsure;   // By value index.
    BitSet risky;    // Those behind which a partial might not be finite.
    BitSet flagged;  // Those that are both, unless all that is behind them is used anyway.
    BitSet optional; // Objects whose values are used on some paths only.
    BitSet idle;     // Values whose adjoint may run though they were not used, and is then zero.
    BitSet idle_objects;
    bool has_grown;
};

bool is_choice(const Op *op) {
    return op->code == OP_SELECT || op->code == OP_FMAX || op->code == OP_FMIN ||
           op->code == OP_FDIM;
}

bool is_surely_used(const Usage *usage, const Value *value) {
    return is_active(usage->activity, value) && !bitset_has(&usage->unsure, value->index);
}

static bool runs_surely(const Usage *usage, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_surely_used(usage, *result))
            return true;
    return writes_active_memory(usage->activity, op);
}

static bool is_sure_within(const Usage *usage, const Value *result) {
    if (is_surely_used(usage, result))
        return true;
    FOR_EACH (Value *const, other, result->op->results)
        if (is_active(usage->activity, *other) != (*other == result))
            return false;
    return !writes_active_memory(usage->activity, result->op);
}

static bool is_carried_surely(const Usage *usage, Carried carried) {
    return is_surely_used(usage, carried.argument) &&
           (!is_active(usage->activity, carried.result) || is_sure_within(usage, carried.result));
}

static bool is_risky(const Usage *usage, const Value *value) {
    return value_set_has(&usage->risky, value);
}

bool carries_use_flag(const Usage *usage, Carried carried) {
    return !is_carried_surely(usage, carried) &&
           (is_risky(usage, carried.initial) || is_risky(usage, carried.next));
}

static bool yields_surely(const Usage *usage, const Use *use) {
    const Op *owner = op_enclosing(use->user);
    if (!owner)
        return true;
    if (op_is_loop(owner))
        return is_carried_surely(usage, loop_carried(owner, use->position));
    return is_sure_within(usage, owner->results.items[use->position]);
}

static bool may_go_unread(const Usage *usage, const Value *address) {
    return may_point_into(usage->activity->points_to, address, &usage->optional);
}

// Whether only a share of zero tells that the use came to nothing.
static bool is_blind_use(const Usage *usage, const Use *use) {
    const Op *user = use->user;
    if (user->code == OP_STORE)
        return may_go_unread(usage, op_operand(user, 0));
    if (user->code == OP_ZERO_MUL)
        return true;
    return (user->code == OP_STRONG_MUL || user->code == OP_STRONG_DIV) && use->position == 1;
}

// Whether the use takes a share whenever the adjoint of the region that it stands in runs.
static bool is_sure_use(const Usage *usage, const Use *use) {
    const Op *user = use->user;
    if (user->code == OP_YIELD)
        return yields_surely(usage, use);
    if (is_choice(user) || !runs_surely(usage, user) || is_blind_use(usage, use))
        return false;
    if (op_is_loop(user))
        return is_carried_surely(usage,
                                 loop_carried(user, use->position - loop_first_initial(user)));
    const Function *callee = defined_callee(user);
    return !callee || is_surely_used(usage, callee->body->arguments.items[use->position - 1]);
}

static bool lies_in_span(const Op *op, const Op *first, const Op *last) {
    return first->index <= op->index && op->index <= last->last_index;
}

static bool is_surely_used_in(const Usage *usage, const Value *value, const Region *region) {
    const Op *tried = NULL;
    FOR_EACH_USE (use, value) {
        if (!lies_in_span(use->user, region->first, region->last) ||
            (tried && lies_in_span(use->user, tried, tried) && use->user != tried) ||
            !is_active_use(usage->activity, use))
            continue;
        const Op *holder = op_ancestor_in(use->user, region);
        if (holder == use->user && is_sure_use(usage, use))
            return true;
        if (holder == use->user)
            continue;
        tried = holder;
        if (!runs_surely(usage, holder))
            continue;
        bool always_runs = holder->code == OP_LOOP;
        if (holder->code != OP_FOR && is_surely_used_in(usage, value, holder->regions[0]) &&
            (always_runs || is_surely_used_in(usage, value, holder->regions[1])))
            return true;
    }
    return false;
}

static bool reads_optionally(const Usage *usage, const Op *op) {
    if (op->code == OP_COPY)
        return may_go_unread(usage, op_operand(op, 0));
    if (op->code != OP_LOAD)
        return false;
    FOR_EACH_USE (use, op_result(op))
        if (tests_for_nan(use->user))
            return true;
    if (!is_active(usage->activity, op_result(op)))
        return false;
    return !is_surely_used(usage, op_result(op)) ||
           (op_enclosing(op) && op_enclosing(op)->code == OP_IF);
}

// Adds to `objects` what is sent to a buffer among them; or to a minimum or maximum, if
// `or_chosen`.
static bool spread_to_senders(const Usage *usage, BitSet *objects, bool or_chosen) {
    const Activity *activity = usage->activity;
    bool changed = false;
    FOR_EACH (const Endpoint, receiver, activity->channels->endpoints) {
        if (!receiver->received || !is_exchange(activity, receiver->call))
            continue;
        if (!(or_chosen && picks_extremes(activity->program, receiver->call)) &&
            !may_point_into(activity->points_to, receiver->received, objects))
            continue;
        FOR_EACH (const Endpoint, sender, activity->channels->endpoints) {
            if (sender->leader != receiver->leader || !sender->sent)
                continue;
            changed |=
                bitset_unite(usage->context, objects, pointees(activity->points_to, sender->sent));
            if (may_be_in_place(sender))
                changed |= bitset_unite(usage->context, objects,
                                        pointees(activity->points_to, sender->received));
        }
    }
    return changed;
}

static bool find_optional_objects(Usage *usage) {
    bool changed = spread_to_senders(usage, &usage->optional, true);
    FOR_EACH (Op *const, op, usage->activity->program->ops)
        if (reads_optionally(usage, *op))
            changed |= bitset_unite(usage->context, &usage->optional,
                                    pointees(usage->activity->points_to, source_of(*op)));
    return changed;
}

static void find_unsure_values(Usage *usage) {
    const ValueList *values = &usage->activity->program->values;
    for (bool changed = true; changed;) {
        changed = find_optional_objects(usage);
        for (int i = values->count - 1; i >= 0; i--) {
            const Value *value = values->items[i];
            if (is_surely_used(usage, value) &&
                !is_surely_used_in(usage, value, ir_region_of(value)))
                changed |= bitset_add(usage->context, &usage->unsure, i);
        }
    }
}

static bool is_finite_constant(const Value *value) {
    return ir_is_constant(value) && (value->kind != VALUE_FLOAT || isfinite(value->real));
}

bool has_constant_partials(const Op *op) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_CONVERT:
    case OP_BITCAST:
    case OP_GRAFT:
    case OP_LOAD:
        return true;
    case OP_MUL:
        return is_finite_constant(op_operand(op, 0)) || is_finite_constant(op_operand(op, 1));
    case OP_DIV:
        return is_finite_constant(op_operand(op, 1)) && !ir_is_real(op_operand(op, 1), 0);
    default:
        return is_choice(op);
    }
}

static void add_risk(Usage *usage, const Value *value) {
    if (is_active(usage->activity, value))
        usage->has_grown |= bitset_add(usage->context, &usage->risky, value->index);
}

static void pass_risk(FlowVisitor *visitor, Value *from, Value *to) {
    if (is_risky((Usage *)visitor, from))
        add_risk((Usage *)visitor, to);
}

static bool only_hands_on(const Op *op) { return op->region_count || defined_callee(op); }

static void find_risky_values(Usage *usage) {
    for (usage->has_grown = true; usage->has_grown;) {
        usage->has_grown = false;
        FOR_EACH (Op *const, op, usage->activity->program->ops) {
            if (only_hands_on(*op)) {
                visit_flows(*op, &usage->visitor);
                continue;
            }
            FOR_EACH (Value *const, result, (*op)->results) {
                if (!has_constant_partials(*op) && is_float((*result)->type))
                    add_risk(usage, *result);
                for (int i = 0; i < (*op)->operands.count; i++)
                    pass_risk(&usage->visitor, op_operand(*op, i), *result);
            }
        }
    }
}

static bool is_worth_flagging(const Usage *usage, const Value *value) {
    if (value->kind == VALUE_ARGUMENT || only_hands_on(value->op))
        return is_risky(usage, value);
    for (int i = 0; i < value->op->operands.count; i++)
        if (needs_use_flag(usage, op_operand(value->op, i)))
            return true;
    return !has_constant_partials(value->op) && is_float(value->type);
}

bool may_run_idle(const Usage *usage, const Value *value) {
    return value_set_has(&usage->idle, value);
}

static void add_idle(Usage *usage, const Value *value) {
    if (is_active(usage->activity, value))
        usage->has_grown |= bitset_add(usage->context, &usage->idle, value->index);
}

static void pass_idleness(FlowVisitor *visitor, Value *from, Value *to) {
    if (may_run_idle((Usage *)visitor, to))
        add_idle((Usage *)visitor, from);
}

// An operand that has no flag, though the result has one, is used elsewhere or can come to no harm.
static void pass_to_operands(Usage *usage, const Value *result) {
    const Op *op = result->op;
    bool is_flagged = needs_use_flag(usage, result);
    for (int i = 0; i < op->operands.count; i++)
        if (!is_flagged || needs_use_flag(usage, op_operand(op, i)))
            add_idle(usage, op_operand(op, i));
}

static void spread_idleness(Usage *usage, const Op *op) {
    const PointsTo *points_to = usage->activity->points_to;
    FOR_EACH (Use *const, use, op->operands)
        if (needs_use_flag(usage, (*use)->value) && is_blind_use(usage, *use))
            add_idle(usage, (*use)->value);
    FOR_EACH (Value *const, result, op->results)
        if (may_run_idle(usage, *result))
            pass_to_operands(usage, *result);
    bool writes_idle = (op->code == OP_STORE || op->code == OP_ACCUMULATE || op->code == OP_COPY) &&
                       may_point_into(points_to, op_operand(op, 0), &usage->idle_objects);
    if (op->code == OP_COPY ? writes_idle
                            : op->code == OP_LOAD && may_run_idle(usage, op_result(op))) {
        usage->has_grown |=
            bitset_unite(usage->context, &usage->idle_objects, pointees(points_to, source_of(op)));
    } else if (writes_idle) {
        add_idle(usage, op_operand(op, 1));
    }
}

static void find_idle_values(Usage *usage) {
    const OpList *ops = &usage->activity->program->ops;
    usage->visitor.visit = pass_idleness;
    for (usage->has_grown = true; usage->has_grown;) {
        usage->has_grown = spread_to_senders(usage, &usage->idle_objects, false);
        for (int i = ops->count - 1; i >= 0; i--) {
            if (only_hands_on(ops->items[i]))
                visit_flows(ops->items[i], &usage->visitor);
            else
                spread_idleness(usage, ops->items[i]);
        }
    }
}

const Usage *analyze_usage(const Activity *activity) {
    Context *context = context_of(activity);
    Usage *usage = NEW(context, Usage);
    *usage = (Usage){.visitor = {pass_risk}, .context = context, .activity = activity};
    find_risky_values(usage);
    find_unsure_values(usage);
    FOR_EACH_BIT (index, &usage->unsure)
        if (is_worth_flagging(usage, activity->program->values.items[index]))
            bitset_add(context, &usage->flagged, index);
    find_idle_values(usage);
    return usage;
}

bool needs_use_flag(const Usage *usage, const Value *value) {
    return value_set_has(&usage->flagged, value);
}

bool is_guarded(const Usage *usage, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_active(usage->activity, *result) && !needs_use_flag(usage, *result))
            return false;
    return !writes_active_memory(usage->activity, op);
}

bool is_conditional_within(const Usage *usage, const Value *result) {
    return needs_use_flag(usage, result) && !is_sure_within(usage, result);
}
