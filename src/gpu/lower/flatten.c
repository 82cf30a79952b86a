// flatten.c: copies a function for a GPU, taking in each callee that shares memory with it.
//
// Afterwards each pointer and tape can be followed to its source within one body.
#include "gpu/lower/steps.h"
#include "ir/clone.h"
#include "opt/passes.h"

enum { LARGEST_BODY = 400000 }; // In ops.

typedef struct Caller {
    const Function *function;
    const struct Caller *next;
} Caller;

static bool is_number(const Type *type) { return is_integer(type) || is_float(type); }

static bool shares_memory(const Function *function) {
    FOR_EACH (Value *const, argument, function->body->arguments)
        if (!is_number((*argument)->type))
            return true;
    FOR_EACH (const Type *, result, function->results)
        if (!is_number(*result))
            return true;
    FOR_EACH_NESTED_OP (op, function->body)
        if ((op_is_allocation(op) && op->code != OP_VARIABLE) || op_class(op) == CLASS_TAPE ||
            op->code == OP_SHARED_COUNT ||
            (op->code == OP_STORE && is_pointer(op_operand(op, 1)->type)))
            return true;
    return false;
}

static Function *copy_for(Device *device, Function *function, const Caller *callers);

static void flatten_call(Device *device, Op *call, const Caller *callers) {
    Module *module = device->module;
    Function *callee = op_callee(call);
    for (const Caller *caller = callers; caller; caller = caller->next)
        if (caller->function == callee)
            refuse_on_device(module->context, call->location,
                             "this call is recursive, which GPU code cannot be",
                             "write it as a loop");
    Function *copy = pointer_map_find(device->copies, callee);
    if (!copy) {
        if (callee->origin != ORIGIN_GENERATED)
            logic_prepared(device->logic, callee);
        copy = copy_for(device, callee, callers);
        pointer_map_set(module->context, &device->copies, callee, copy);
        pointer_map_set(module->context, &device->copies, copy, copy);
    }
    op_set_operand(call, 0, ir_function_address(module, copy));
    if (shares_memory(copy))
        inline_call(module, call);
}

static bool can_follow(const Op *call) {
    const Function *callee = op_callee(call);
    return callee && callee->body && !never_returns(callee) && call_matches_body(call, callee);
}

static Function *copy_for(Device *device, Function *function, const Caller *callers) {
    Module *module = device->module;
    Function *copy = clone_alike(module, function);
    OpList calls = region_ops_with(module->context, copy->body, OP_CALL);
    FOR_EACH (Op *, call, calls)
        if (can_follow(*call))
            flatten_call(device, *call, &(Caller){function, callers});
    if (region_size(copy->body) > LARGEST_BODY)
        refuse_on_device(module->context, function->location,
                         "this is too large for a GPU, once it takes in what it passes pointers to",
                         "make repeated calls in a loop, or pass numbers");
    return copy;
}

Function *flattened_copy(Device *device, Function *function) {
    return copy_for(device, function, NULL);
}
