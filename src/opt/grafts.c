// grafts.c: drops the models of grafted values, which matter only while differentiating.
#include "opt/passes.h"

bool remove_grafts(Module *module, Function *function) {
    OpList grafts = region_ops_with(module->context, function->body, OP_GRAFT);
    FOR_EACH (Op *const, graft, grafts)
        op_replace(*graft, op_operand(*graft, 0));
    return grafts.count > 0;
}
