// selections.c: turns branches that only compute integers, as `i < n && j + k < n` does, into
// selections.
//
// The reverse sweep can compute a selection again, but it has to tape the result of a branch. The
// optimiser leaves these alone because a signed sum might overflow, which no GPU traps.
#include "gpu/derive/kernel.h"

#include "ir/comparison.h"
#include "opt/motion.h"

enum { MOST_SPECULATED = 12 };

void select_integers(Module *module, Function *kernel) {
    OpList branches = region_ops_with(module->context, kernel->body, OP_IF);
    while (branches.count) {
        Op *branch = POP(branches);
        if (!could_select_integers(branch, is_safe_on_integers, MOST_SPECULATED))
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
