// flatten.c: makes each iteration of a function's long loops one piece of code without arrays.
#include "transform/blocks/blocks.h"

#include "ir/clone.h"
#include "opt/passes.h"

enum { MOST_FLATTENING_ROUNDS = 12, LARGEST_FLAT_FUNCTION = 20000 };

static void flatten(Logic *logic, Function *function);

static Function *internal_copy(Module *module, const Function *function) {
    Function *copy = clone_function(module, function, function->name);
    copy->signature = function->signature;
    return copy;
}

static bool is_stack_array(const Op *op) { return op->code == OP_STACK_ARRAY; }

// A general integrator has arrays of variable length, which keep it from being inlined. They are
// gone from a copy that knows the length and the callback.
static bool specialize_call(Logic *logic, Op *call) {
    Module *module = logic->module;
    Function *callee = op_callee(call);
    if (callee->derivation != DERIVE_FROM_BODY || is_recursive(module, callee) ||
        !region_find_op(callee->body, is_stack_array))
        return false;
    Function *copy = internal_copy(module, callee);
    FOR_EACH (Value *const, argument, copy->body->arguments)
        if (ir_is_constant(op_operand(call, 1 + (*argument)->position)))
            ir_replace_uses(*argument, op_operand(call, 1 + (*argument)->position));
    prepare_function(module, copy, logic->level);
    flatten(logic, copy);
    op_set_callee(module, call, copy);
    if (can_force_inlining(module, call))
        return true;
    op_set_callee(module, call, callee);
    return false;
}

static bool inline_all_calls(Logic *logic, Function *function) {
    Module *module = logic->module;
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    int size = region_size(function->body);
    bool changed = false;
    FOR_EACH (Op *const, call, calls) {
        Function *callee = defined_callee(*call);
        if (!callee || never_returns(callee) || uses_private_data(module, callee) ||
            size + region_size(callee->body) > LARGEST_FLAT_FUNCTION ||
            !(can_force_inlining(module, *call) || specialize_call(logic, *call)))
            continue;
        size += region_size(op_callee(*call)->body);
        inline_call(module, *call);
        changed = true;
    }
    return changed;
}

// A copy to an output then shows which value each cell gets.
static bool expand_copies(Module *module, Function *function) {
    OpList copies = region_ops_with(module->context, function->body, OP_COPY);
    bool changed = false;
    FOR_EACH (Op *const, copy, copies)
        if (can_expand_copy(*copy)) {
            expand_copy(module, *copy);
            changed = true;
        }
    return changed;
}

static void flatten(Logic *logic, Function *function) {
    Module *module = logic->module;
    for (int round = 0; round < MOST_FLATTENING_ROUNDS; round++) {
        if (!inline_all_calls(logic, function) && !unroll_inner_loops(module, function) &&
            !expand_copies(module, function))
            break;
        prepare_function(module, function, logic->level);
    }
}

Function *flatten_for_blocks(Logic *logic, Function *function) {
    Function *flat = internal_copy(logic->module, logic_prepared(logic, function));
    flatten(logic, flat);
    return flat;
}
