// repeated_updates.c: refuses a residual that updates a cell which other code reads.
//
// An implicit rule runs the residual again, and driver/implicit/counters.c cannot undo every
// update.
#include "transform/derive/repeated_updates.h"

#include "analysis/calls/model.h"

static bool may_be_one_cell(const Activity *activity, const Value *cell, const Value *other) {
    return other && member_around(cell) == member_around(other) &&
           may_point_alike(activity->points_to, cell, other);
}

// The rule then sets the cell afresh, or puts back what the solver left there.
static bool is_reset_by_rule(const RuleOps *rule, const Value *cell) {
    FOR_EACH (const Op *const, op, rule->by_rule)
        if (may_be_one_cell(rule->activity, cell, op_written_pointer(*op)) &&
            !updated_load(context_of(rule->activity), *op))
            return true;
    return false;
}

static bool is_only_printed(const Value *value) {
    FOR_EACH_USE (use, value)
        if (use->user->code == OP_CONVERT
                ? !is_only_printed(op_result(use->user))
                : use->user->code != OP_CALL || !(call_traits(use->user) & CALL_PRINTS))
            return false;
    return true;
}

static const Op *find_use_of_counter(const RuleOps *rule, const Op *update, ConstOpList ops) {
    const Op *own = updated_load(context_of(rule->activity), update);
    FOR_EACH (const Op *const, op, ops)
        if ((*op)->code == OP_LOAD && !is_same_location((*op)->location, own->location) &&
            op_result(*op)->type == op_result(own)->type &&
            may_be_one_cell(rule->activity, op_operand(update, 0), op_operand(*op, 0)) &&
            !is_only_printed(op_result(*op)))
            return *op;
    return NULL;
}

// It is to a local variable, to the rule's array of residuals, or by the rule's step to the root.
static bool is_rules_own_store(const RuleOps *rule, const Op *store) {
    const PointsTo *points_to = rule->activity->points_to;
    FOR_EACH_BIT (object, pointees(points_to, op_operand(store, 0))) {
        const Op *allocation = object_at(points_to, object)->allocation;
        if (allocation && is_same_location(allocation->location, rule->call->location) &&
            is_float(op_operand(store, 1)->type) && !member_around(op_operand(store, 0)))
            return true;
    }
    return ir_is_own_variable(op_operand(store, 0)) ||
           is_same_location(store->location, rule->call->location);
}

void check_repeated_updates(const RuleOps *rule) {
    Context *context = context_of(rule->activity);
    FOR_EACH (const Op *const, op, rule->by_rule) {
        if (!updated_load(context, *op) || is_rules_own_store(rule, *op))
            continue;
        const Op *use = find_use_of_counter(rule, *op, rule->by_rest);
        if (!use && is_integer(op_operand(*op, 1)->type))
            use = find_use_of_counter(rule, *op, rule->by_solver);
        if (!use || is_reset_by_rule(rule, op_operand(*op, 0)))
            continue;
        report(context, SEVERITY_ERROR, (*op)->location,
               "the implicit rule of '%s' runs '%s' again, which would repeat this update",
               rule->solver->function->name, rule->solver->residual->name);
        report(context, SEVERITY_NOTE, use->location,
               "its result is used here; make the update in the solver instead");
        context_fail_later(context);
        return;
    }
}
