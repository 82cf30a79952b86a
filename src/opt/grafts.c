// grafts.c: drops the models of grafted values, which matter only while differentiating.
#include "opt/passes.h"

bool remove_grafts(Module *module, Function *function) {
    OpList ops = region_ops(module->context, function->body);
    bool changed = false;
    FOR_EACH (Op *const, op, ops) {
        if ((*op)->code != OP_GRAFT)
            continue;
        ir_replace_uses(op_result(*op), op_operand(*op, 0));
        op_erase(*op);
        changed = true;
    }
    return changed;
}
