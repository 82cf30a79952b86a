// selections.c: turns branches that only compute integers, as `i < n && j + k < n` does, into
// selections.
//
// The reverse sweep can compute a selection again, but it has to tape the result of a branch. The
// optimiser leaves these alone because a signed sum might overflow, which no GPU traps.
#include "gpu/derive/kernel.h"

#include "opt/motion.h"

enum { MOST_SPECULATED = 12 };

void select_integers(Module *module, Function *kernel) {
    OpList branches = region_ops_with(module->context, kernel->body, OP_IF);
    while (branches.count) {
        Op *branch = POP(branches);
        if (could_select_integers(branch, is_safe_on_integers, MOST_SPECULATED))
            replace_with_selects(module, branch);
    }
}
