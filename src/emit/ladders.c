// ladders.c: picks the branches that are written with a jump, so that early exits do not nest.
//
// Each early exit puts the rest of its function in an arm, and the reverse sweep comes after that.
// A long run of them is written as C unwinds its errors:
//
//         if (first_exit) goto resume_2;
//         ...
//         if (second_exit) goto resume_1;
//         ...
//     resume_1:
//         ...
//     resume_2:
#include "emit/plan.h"

#include <stdlib.h>

enum { SHORTEST_LADDER = 8 };

static bool is_else_if(const FunctionPlan *plan, const Region *arm) {
    int others = 0, branches = 0;
    FOR_EACH_OP (op, arm) {
        branches += is_statement(plan, op) && op->code == OP_IF;
        others += is_statement(plan, op) && op->code != OP_IF && op != arm->last;
    }
    return branches == 1 && !others && arm->last->previous->code == OP_IF;
}

// No jump may pass an array of variable length, nor in C++ an object that has an initializer.
static bool can_be_passed(const FunctionPlan *plan, const Region *arm) {
    FOR_EACH_OP (op, arm)
        if (op->code == OP_STACK_ARRAY ||
            (plan->is_cplusplus && (op->code == OP_VARIABLE || op->code == OP_TAPE_CREATE)))
            return false;
    return true;
}

static const Op *deepest_branch(const FunctionPlan *plan, const Region *region) {
    const Op *deepest = NULL;
    FOR_EACH_OP (op, region)
        if (op_plan(plan, op)->levels > (deepest ? op_plan(plan, deepest)->levels : 0))
            deepest = op;
    return deepest;
}

static int levels_in(const FunctionPlan *plan, const Region *region) {
    const Op *deepest = deepest_branch(plan, region);
    return deepest ? op_plan(plan, deepest)->levels : 0;
}

static void count_levels(const FunctionPlan *plan, const Region *region) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; is_statement(plan, op) && i < op->region_count; i++) {
            count_levels(plan, op->regions[i]);
            int levels = levels_in(plan, op->regions[i]) + !is_else_if(plan, op->regions[i]);
            if (op->code == OP_IF && levels > op_plan(plan, op)->levels)
                op_plan(plan, op)->levels = levels;
        }
    }
}

static void choose_rungs(const FunctionPlan *plan, const Region *region, bool is_in_ladder) {

    const Op *next_rung = is_in_ladder ? deepest_branch(plan, region) : NULL;
    FOR_EACH_OP (op, region) {
        if (op_plan(plan, op)->levels) {
            int excess = levels_in(plan, op->regions[1]) - levels_in(plan, op->regions[0]);
            const Region *deeper = op->regions[excess > 0];
            if (abs(excess) >= (op == next_rung ? 1 : SHORTEST_LADDER) &&
                can_be_passed(plan, deeper))
                op_plan(plan, op)->rest = deeper;
        }
        for (int i = 0; is_statement(plan, op) && i < op->region_count; i++)
            choose_rungs(plan, op->regions[i], op->regions[i] == op_plan(plan, op)->rest);
    }
}

void plan_ladders(const FunctionPlan *plan) {
    count_levels(plan, plan->function->body);
    choose_rungs(plan, plan->function->body, false);
}
