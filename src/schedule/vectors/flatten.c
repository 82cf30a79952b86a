// flatten.c: turns the branches that belong to one lane into selections.
//
// A reverse sweep puts an adjoint under a test of whether its value was used. In a vector, all
// lanes compute their adjoints, and then those that were not used are dropped.
#include "schedule/vectors/teams.h"

// The record is surely there if the code around the branch reads it too.
static bool reads_present_record(const Op *load, const Op *branch) {
    const Op *field = ir_defined_by(op_operand(load, 0), OP_FIELD);
    if (!field || !field->field->record->holds_kept_values)
        return false;
    FOR_EACH_USE (member, op_operand(field, 0))
        if (member->user->code == OP_FIELD)
            FOR_EACH_USE (use, op_result(member->user))
                if (use->user->code == OP_LOAD && use->user->parent == branch->parent)
                    return true;
    return false;
}

static bool may_run_anyway(const Op *op, const Op *branch) {
    if (op->code == OP_LOAD)
        return op_is_plain(op) && reads_present_record(op, branch);
    return op_is_pure(op) && !op_may_trap(op) && !(op->flags & OP_VOLATILE) &&
           (op->location.lane || !op_may_raise(op));
}

static bool can_flatten(const Op *branch) {
    for (int arm = 0; arm < 2; arm++)
        for (const Op *op = branch->regions[arm]->first; op->next; op = op->next)
            if (!may_run_anyway(op, branch))
                return false;
    return true;
}

static void flatten(Module *module, Op *branch) {
    Builder b = builder_replacing(module, branch);
    for (int arm = 0; arm < 2; arm++)
        region_move_ops(branch->regions[arm], branch->parent, branch);
    FOR_EACH (Value *const, result, branch->results) {
        int position = (*result)->position;
        ir_replace_uses(*result,
                        ir_select(&b, op_operand(branch, 0), op_yielded(branch, 0, position),
                                  op_yielded(branch, 1, position)));
    }
    op_erase(branch);
}

// ---- Tests that fail. One for all lanes leaves the work around it in one piece. ----

static bool only_fails(const Op *op) {
    return op->code == OP_IF && op->location.lane && !op->results.count &&
           !op->regions[1]->first->next && op->regions[0]->last->previous &&
           op->regions[0]->last->previous->code == OP_FAIL;
}

static bool is_joined_test(const Value *tested, const Op *test) {
    return ir_defined_by(tested, OP_OR) && ir_has_one_use(tested) && !tested->op->location.lane &&
           tested->op->parent == test->parent;
}

// The test is handed on to that of the next lane, if there is only harmless arithmetic between
// them.
static bool put_off_failure(Module *module, Op *test) {
    Op *next = test->next;
    while (op_is_pure(next) && !op_may_trap(next))
        next = next->next;
    if (!only_fails(next) || !is_same_location(next->location, test->location) ||
        next->location.lane == test->location.lane)
        return false;
    Builder b = builder_before(module, next);
    b.location.lane = 0;
    for (Value *tested = op_operand(test, 0); is_joined_test(tested, test);
         tested = op_operand(tested->op, 0)) {
        op_move(tested->op, b.region, b.next);
        b.next = tested->op;
    }
    b.next = next;
    op_set_operand(next, 0, ir_binary(&b, OP_OR, op_operand(test, 0), op_operand(next, 0)));
    op_erase(test);
    return true;
}

// ---- Both ----

bool flatten_lane_branches(Module *module, Region *region) {
    bool changed = false;
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            changed |= flatten_lane_branches(module, op->regions[i]);
        if (op->code == OP_IF && op->location.lane && can_flatten(op)) {
            flatten(module, op);
            changed = true;
        }
    }
    FOR_EACH_OP (op, region)
        changed |= only_fails(op) && put_off_failure(module, op);
    return changed;
}
