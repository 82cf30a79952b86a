// copies.c: edits some calls for one derivative's sake, in copies of the functions that lead to
// them.
#include "enzyme/expansion.h"
#include "ir/clone.h"
#include "transform/derive/overrides.h"

static bool reaches_edit(const CallEdit *edit, Function *function) {
    FunctionList reached = reachable_functions(edit->expansion->module, function);
    for (int i = 1; i < reached.count; i++)
        if (edit->applies(edit, reached.items[i]))
            return true;
    return false;
}

static Function *edited_copy(Copier *copier, Function *function) {
    Module *module = copier->module;
    const CallEdit *edit = copier->state;
    if (function->rules || *stand_in_of(module, function) || !reaches_edit(edit, function))
        return NULL;
    Function *copy = clone_alike(module, function);
    copy->derivation = function->derivation;
    copy->flags = function->flags;
    OpList calls = region_ops_with(module->context, copy->body, OP_CALL);
    FOR_EACH (Op *const, call, calls)
        if (op_callee(*call) && edit->applies(edit, op_callee(*call)))
            edit->apply(edit, *call);
    return copy;
}

Function *with_calls_edited(CallEdit *edit, Function *function) {
    return copy_call_graph(&(Copier){edit->expansion->module, edited_copy, .state = edit},
                           function);
}
