// indirect.c: tests where a function pointer leads, so that the call can be made by name.
#include "transform/indirect.h"

#include "transform/originals.h"

// A wider integer passes for a narrower one, as where a predicate returns `int` for a `char`.
static bool agree(Fit fit, const Type *given, const Type *taken) {
    if (given == taken || fit == FIT_EXACTLY)
        return given == taken;
    if (is_integer(given) && is_integer(taken))
        return type_size(given) >= type_size(taken);
    return is_pointer(given) && is_pointer(taken);
}

bool call_fits(Module *module, const Op *call, const Function *target, Fit fit) {
    if (!target->signature)
        return false;
    static const MemoTable lists = {sizeof(TypeList)};
    TypeList *known = side_record(module, &lists, target->signature);
    TypeList taken = *known =
        known->count ? *known : signature_argument_types(module, target->signature);
    if (call->results.count > target->results.count || call->operands.count - 1 < taken.count ||
        (call->operands.count - 1 > taken.count && !target->signature->is_variadic))
        return false;
    for (int i = 0; i < taken.count; i++)
        if (!agree(fit, op_operand(call, i + 1)->type, taken.items[i]))
            return false;
    return !call->results.count || agree(fit, target->results.items[0], op_result(call)->type);
}

// ---- Testing a pointer ----

// Any function pointer may be compared as this type without a warning.
static Value *is_same_function(Builder *b, Value *first, Value *second) {
    if (first->type != second->type) {
        const Type *any =
            type_function(b->module->types, ir_type(b, TYPE_VOID), (TypeList){0}, false);
        first = ir_convert(b, first, type_pointer(b->module->types, any));
        second = ir_convert(b, second, first->type);
    }
    return ir_binary(b, OP_EQ, first, second);
}

Value *leads_to(Builder *b, Value *pointer, Function *target) {
    Value *test = is_same_function(b, pointer, ir_function_address(b->module, target));
    Value *original = original_function(b, target);
    return original ? ir_binary(b, OP_OR, test, is_same_function(b, pointer, original)) : test;
}

// ---- Calling by name ----

static Op *call_directly(Builder *b, const Op *indirect, Function *callee) {
    TypeList types = signature_argument_types(b->module, callee->signature);
    ValueList arguments = op_operand_values(b->module->context, indirect, 1);
    for (int i = 0; i < types.count; i++)
        arguments.items[i] = ir_convert(b, arguments.items[i], types.items[i]);
    Op *call = ir_call(b, callee, arguments);
    call->flags = OP_POSSIBLE;
    return call;
}

Op *add_direct_arm(Module *module, Op *call, Function *target, Function *callee) {
    Builder b = builder_before(module, call);
    Op *branch = ir_if(&b, leads_to(&b, op_operand(call, 0), target));
    Builder arm = builder_within(&b, branch->regions[0]);
    Op *direct = call_directly(&arm, call, callee);
    op_move(call, branch->regions[1], branch->regions[1]->last);
    call->flags = OP_POSSIBLE;
    if (!call->results.count)
        return direct;
    Value *result = op_result(call);
    Value *given = ir_convert(&arm, op_result(direct), result->type);
    ir_replace_uses(result, ir_if_result(module, branch, given, given));
    op_set_operand(branch->regions[1]->last, 0, result);
    return direct;
}
