// grafts.c: drops the models of grafted values, which matter only while differentiating.
#include "opt/passes.h"

bool remove_grafts(Module *module, Function *function) {
    OpList grafts = region_ops_with(module->context, function->body, OP_GRAFT);
    FOR_EACH (Op *const, graft, grafts) {
        ir_replace_uses(op_result(*graft), op_operand(*graft, 0));
        op_erase(*graft);
    }
    return grafts.count > 0;
}
