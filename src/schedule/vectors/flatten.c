// flatten.c: does away with the branches that belong to one lane.
//
// A reverse sweep puts an adjoint under a test of whether its value was used. In a vector, all
// lanes compute their adjoints, and then those that were not used are dropped.
#include "schedule/vectors/teams.h"

#include "opt/motion.h"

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

// ---- Tests that fail. One for all lanes leaves the work around it in one piece. ----

// The test of one lane, which does nothing if it holds and fails if it does not.
static bool is_lane_test(const Op *op) {
    if (op->code != OP_IF || !op->location.lane || op->results.count)
        return false;
    const Op *failure = op->regions[1]->last->previous;
    return !op->regions[0]->first->next && failure && failure->code == OP_FAIL;
}

static bool joins_tests(const Value *tested, const Op *test) {
    return ir_defined_by(tested, OP_AND) && ir_has_one_use(tested) && !tested->op->location.lane &&
           tested->op->parent == test->parent;
}

// The test joins that of the next lane, if there is only harmless arithmetic between them.
static bool put_off_test(Module *module, Op *test) {
    Op *next = test->next;
    while (op_is_pure(next) && !op_may_trap(next))
        next = next->next;
    if (!is_lane_test(next) || !is_same_location(next->location, test->location) ||
        next->location.lane == test->location.lane)
        return false;
    Op *place = next;
    for (Value *tested = op_operand(test, 0); joins_tests(tested, test);
         tested = op_operand(tested->op, 0)) {
        op_move(tested->op, test->parent, place);
        place = tested->op;
    }
    Builder b = builder_before(module, next);
    b.location.lane = 0;
    op_set_operand(next, 0, ir_binary(&b, OP_AND, op_operand(test, 0), op_operand(next, 0)));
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
            replace_with_selects(module, op);
            changed = true;
        }
    }
    FOR_EACH_OP (op, region)
        changed |= is_lane_test(op) && put_off_test(module, op);
    return changed;
}
