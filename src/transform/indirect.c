// indirect.c: tests where a function pointer leads, so that the call can be made by name.
#include "transform/indirect.h"

#include "opt/fold.h"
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
    Op *call = ir_call_converted(b, callee, op_operand_values(b->module->context, indirect, 1));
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

// ---- Long chains ----

enum { LONGEST_CHAIN = 32 };

// Puts the branches up to `last` under one new test of all their targets, and the rest in its
// other arm.
static void split_chain(Module *module, Value *pointer, Op *first, Op *last, FunctionList targets) {
    Builder b = builder_before(module, first);
    Value *is_early = ir_bool(module, false);
    FOR_EACH (Function *const, target, targets)
        is_early = folded_binary(&b, OP_OR, is_early, leads_to(&b, pointer, *target));
    Op *split = ir_if(&b, is_early);
    op_move(first, split->regions[0], split->regions[0]->last);
    region_move_ops(last->regions[1], split->regions[1], split->regions[1]->last);
    FOR_EACH (Value *const, result, first->results) {
        Value *late = op_yielded(last, 1, (*result)->position);
        ir_replace_uses(*result, ir_if_result(module, split, late, late));
        op_set_operand(split->regions[0]->last, (*result)->position, *result);
    }
    replace_with_region(last, last->regions[0]);
}

static void balance(Module *module, Value *pointer, Op *const *branches, FunctionList targets) {
    if (targets.count <= LONGEST_CHAIN)
        return;
    int half = targets.count / 2;
    FunctionList early = {.items = targets.items, .count = half};
    FunctionList late = {.items = targets.items + half, .count = targets.count - half};
    split_chain(module, pointer, branches[0], branches[half - 1], early);
    early.count--; // Its last target has lost its branch.
    balance(module, pointer, branches, early);
    balance(module, pointer, branches + half, late);
}

void balance_arms(Module *module, const Op *call, FunctionList targets) {
    Op **branches = NEW_ARRAY(module->context, Op *, targets.count);
    const Op *inner = call;
    for (int i = targets.count - 1; i >= 0; i--)
        inner = branches[i] = op_enclosing(inner);
    balance(module, op_operand(call, 0), branches, targets);
}
