// selections.c: turns branches that only compute integers, as `i < n && j + k < n` does, into
// selections.
//
// The reverse sweep can compute a selection again, but it has to tape the result of a branch. The
// optimiser leaves these alone because a signed sum might overflow, which no GPU traps.
#include "gpu/derive/kernel.h"

#include "ir/comparison.h"

enum { MOST_SPECULATED = 12 };

static bool only_computes_integers(const Op *branch) {
    int count = 0;
    for (int arm = 0; arm < branch->region_count; arm++)
        for (const Op *op = branch->regions[arm]->first; op->next; op = op->next)
            if (!op_is_pure(op) || op_may_trap(op) || !is_integer(op_result(op)->type) ||
                !is_integer(op_operand(op, 0)->type) || ++count > MOST_SPECULATED)
                return false;
    FOR_EACH (Value *const, result, branch->results)
        if (!is_integer((*result)->type))
            return false;
    return true;
}

void select_integers(Module *module, Function *kernel) {
    OpList branches = region_ops_with(module->context, kernel->body, OP_IF);
    while (branches.count) {
        Op *branch = POP(branches);
        if (!only_computes_integers(branch))
            continue;
        for (int arm = 0; arm < branch->region_count; arm++)
            region_move_ops(branch->regions[arm], branch->parent, branch);
        Builder b = builder_before(module, branch);
        FOR_EACH (Value *const, result, branch->results)
            ir_replace_uses(*result, ir_select(&b, op_operand(branch, 0), chosen_way(*result, true),
                                               chosen_way(*result, false)));
        op_erase(branch);
    }
}
