// usage.c: finds the values that are *surely* used whenever their region's adjoint runs.
//
// It starts from "all are" and retracts until nothing changes. A store is a sure use: what passes
// through memory unused is left to --strong-zero. So is the last step of a recurrence.
#include "analysis/usage.h"

struct Usage {
    Context *context;
    const Activity *activity;
    BitSet unsure;  // By value index.
    BitSet flagged; // Those of them behind which a partial might not be finite.
};

bool is_choice(const Op *op) {
    return op->code == OP_SELECT || op->code == OP_FMAX || op->code == OP_FMIN ||
           op->code == OP_FDIM;
}

static bool is_sure(const Usage *usage, const Value *value) {
    return is_active(usage->activity, value) && !bitset_has(&usage->unsure, value->index);
}

static bool runs_surely(const Usage *usage, const Op *op) {
    FOR_EACH (Value *const, result, op->results)
        if (is_sure(usage, *result))
            return true;
    return writes_active_memory(usage->activity, op);
}

static bool is_sure_within(const Usage *usage, const Value *result) {
    if (is_sure(usage, result))
        return true;
    FOR_EACH (Value *const, other, result->op->results)
        if (is_active(usage->activity, *other) != (*other == result))
            return false;
    return !writes_active_memory(usage->activity, result->op);
}

bool carries_use_flag(const Usage *usage, Carried carried) {
    return !is_sure(usage, carried.argument) ||
           (is_active(usage->activity, carried.result) && !is_sure_within(usage, carried.result));
}

static bool yields_surely(const Usage *usage, const Use *use) {
    const Op *owner = op_enclosing(use->user);
    if (!owner)
        return true;
    if (op_is_loop(owner))
        return !carries_use_flag(usage, loop_carried(owner, use->position));
    return is_sure_within(usage, owner->results.items[use->position]);
}

// Whether the use takes a share whenever the adjoint of the region that it stands in runs.
static bool is_sure_use(const Usage *usage, const Use *use) {
    const Op *user = use->user;
    if (user->code == OP_YIELD)
        return yields_surely(usage, use);
    if (is_choice(user) || !runs_surely(usage, user))
        return false;
    if (op_is_loop(user))
        return !carries_use_flag(usage,
                                 loop_carried(user, use->position - loop_first_initial(user)));
    const Function *callee = defined_callee(user);
    return !callee || is_sure(usage, callee->body->arguments.items[use->position - 1]);
}

static bool is_surely_used_in(const Usage *usage, const Value *value, const Region *region) {
    const Op *tried = NULL;
    FOR_EACH_USE (use, value) {
        const Op *holder = op_ancestor_in(use->user, region);
        if (!holder || !is_active_use(usage->activity, use))
            continue;
        if (holder == use->user && is_sure_use(usage, use))
            return true;
        if (holder == use->user || holder == tried || !runs_surely(usage, holder))
            continue;
        tried = holder;
        bool always_runs = holder->code == OP_LOOP;
        if (holder->code != OP_FOR && is_surely_used_in(usage, value, holder->regions[0]) &&
            (always_runs || is_surely_used_in(usage, value, holder->regions[1])))
            return true;
    }
    return false;
}

static void find_unsure_values(Usage *usage) {
    const ValueList *values = &usage->activity->program->values;
    for (bool changed = true; changed;) {
        changed = false;
        for (int i = values->count - 1; i >= 0; i--) {
            const Value *value = values->items[i];
            if (is_sure(usage, value) && !is_surely_used_in(usage, value, ir_region_of(value)))
                changed |= bitset_add(usage->context, &usage->unsure, i);
        }
    }
}

// Whether the op's partials are finite constants, so that a zero adjoint stays zero.
static bool is_harmless(const Op *op) {
    switch (op->code) {
    case OP_ADD:
    case OP_SUB:
    case OP_NEG:
    case OP_CONVERT:
    case OP_BITCAST:
    case OP_LOAD:
        return true;
    case OP_MUL:
        return ir_is_constant(op_operand(op, 0)) || ir_is_constant(op_operand(op, 1));
    case OP_DIV:
        return ir_is_constant(op_operand(op, 1));
    default:
        return is_choice(op);
    }
}

static bool is_worth_flagging(const Usage *usage, const Value *value) {
    if (value->kind == VALUE_ARGUMENT)
        return value->region != usage->activity->program->entry->body;
    for (int i = 0; i < value->op->operands.count; i++)
        if (needs_use_flag(usage, op_operand(value->op, i)))
            return true;
    return !is_harmless(value->op) && is_float(value->type);
}

const Usage *analyze_usage(const Activity *activity) {
    Context *context = activity->program->module->context;
    Usage *usage = NEW(context, Usage);
    *usage = (Usage){.context = context, .activity = activity};
    find_unsure_values(usage);
    FOR_EACH_BIT (index, &usage->unsure)
        if (is_worth_flagging(usage, activity->program->values.items[index]))
            bitset_add(context, &usage->flagged, index);
    return usage;
}

bool needs_use_flag(const Usage *usage, const Value *value) {
    return !ir_is_constant(value) && bitset_has(&usage->flagged, value->index);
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
