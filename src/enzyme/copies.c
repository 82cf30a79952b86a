// copies.c: edits some calls for one derivative's sake, in copies of the functions that lead to
// them.
#include "enzyme/expansion.h"
#include "ir/clone.h"
#include "transform/derive/overrides.h"

typedef struct {
    const CallEdit *edit;
    Module *module;
    PointerMap *copies; // To the function itself, if it needs none.
} Copying;

static bool reaches_edit(const Copying *copying, Function *function) {
    FunctionList reached = reachable_functions(copying->module, function);
    for (int i = 1; i < reached.count; i++)
        if (copying->edit->applies(copying->edit, reached.items[i]))
            return true;
    return false;
}

static Function *edited(Copying *copying, Function *function) {
    Module *module = copying->module;
    Function *copy = pointer_map_find(copying->copies, function);
    if (copy)
        return copy;
    bool needs_copy = function->body && !function->rules && !*stand_in_of(module, function) &&
                      reaches_edit(copying, function);
    copy = needs_copy ? clone_alike(module, function) : function;
    pointer_map_set(module->context, &copying->copies, function, copy);
    if (!needs_copy)
        return copy;
    copy->derivation = function->derivation;
    copy->flags = function->flags;
    OpList calls = region_ops_with(module->context, copy->body, OP_CALL);
    FOR_EACH (Op *const, call, calls) {
        Function *callee = op_callee(*call);
        if (callee && copying->edit->applies(copying->edit, callee))
            copying->edit->apply(copying->edit, *call);
        else if (callee)
            op_set_operand(*call, 0, ir_function_address(module, edited(copying, callee)));
    }
    return copy;
}

Function *with_calls_edited(const CallEdit *edit, Function *function) {
    return edited(&(Copying){.edit = edit, .module = edit->expansion->module}, function);
}
