// flatten.c: copies a function for a GPU, taking in each callee that shares memory with it.
//
// Afterwards each pointer and tape can be followed to its source within one body.
#include "gpu/lower/steps.h"
#include "ir/clone.h"
#include "opt/passes.h"

enum { LARGEST_BODY = 400000 }; // In ops.

static bool shares_memory(const Function *function) {
    FOR_EACH (Value *const, argument, function->body->arguments)
        if (!is_real_type((*argument)->type))
            return true;
    FOR_EACH (const Type *, result, function->results)
        if (!is_real_type(*result))
            return true;
    FOR_EACH_NESTED_OP (op, function->body)
        if ((op_is_allocation(op) && op->code != OP_VARIABLE) || op_class(op) == CLASS_TAPE ||
            op->code == OP_SHARED_COUNT ||
            (op->code == OP_STORE && is_pointer(op_operand(op, 1)->type)))
            return true;
    return false;
}

static bool can_follow(const Op *call) { return call_runs_body(call) && !op_is_exit(call); }

static Function *start_copy(Copier *copier, Function *function) {
    Device *device = copier->state;
    if (function->origin != ORIGIN_GENERATED)
        logic_prepared(device->logic, function);
    PUSH(copier->module->context, device->callers, function);
    return clone_alike(copier->module, function);
}

static Function *flattened_callee(Copier *copier, const Op *call) {
    const Device *device = copier->state;
    if (!can_follow(call))
        return op_callee(call);
    if (function_list_contains(device->callers, op_callee(call)))
        fail_with_advice(copier->module->context, call->location,
                         "this call is recursive, which GPU code cannot be", "write it as a loop");
    Function *copy = copy_call_graph(copier, op_callee(call));
    pointer_map_set(copier->module->context, &copier->copies, copy, copy); // It is flat already.
    return copy;
}

static void take_in_callees(Copier *copier, const Function *function, Function *copy) {
    Device *device = copier->state;
    OpList calls = region_ops_with(copier->module->context, copy->body, OP_CALL);
    FOR_EACH (Op *const, call, calls)
        if (can_follow(*call) && shares_memory(op_callee(*call)))
            inline_call(copier->module, *call);
    if (region_size(copy->body) > LARGEST_BODY)
        fail_with_advice(copier->module->context, function->location,
                         "this is too large for a GPU, once it takes in what it passes pointers to",
                         "make repeated calls in a loop, or pass numbers");
    device->callers.count--;
}

Function *flattened_copy(Device *device, Function *function) {
    Copier copier = {device->module,  start_copy, flattened_callee,
                     take_in_callees, device,     device->copies};
    device->copies = NULL; // A refusal leaves copies half built, so they are kept only on success.
    device->callers.count = 0;
    // The caller goes on to change this copy, so it stays out of the map that callees share.
    Function *copy = start_copy(&copier, function);
    redirect_to_copies(&copier, copy->body);
    take_in_callees(&copier, function, copy);
    device->copies = copier.copies;
    return copy;
}
