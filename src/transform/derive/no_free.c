// no_free.c: hands a function's frees to the caller's tape, as the reverse sweep may still read
// the blocks. Those that the function allocates and frees for itself are freed as before.
#include "transform/derive/no_free.h"

#include "ir/clone.h"
#include "transform/derive/twins.h"

static Function *no_free_variant(Logic *logic, const Subject *subject, Function *function);

void call_original(Module *module, Op *op) {
    if (op->code == OP_CALL && op_callee(op))
        op_set_callee(module, op, original_of(op_callee(op)));
}

Op *call_without_freeing(Logic *logic, const Subject *subject, Builder *b, const Op *call,
                         Value *tape, ValueList arguments) {
    if (bitset_is_empty(&effects_of(subject->activity->effects, call)->frees))
        return ir_call(b, original_of(op_callee(call)), arguments);
    ValueList with_tape = {0};
    PUSH(b->module->context, with_tape, tape);
    FOR_EACH (Value *const, argument, arguments)
        PUSH(b->module->context, with_tape, *argument);
    return ir_call(b, no_free_variant(logic, subject, op_callee(call)), with_tape);
}

static void put_off_frees(Logic *logic, const Subject *subject, const Op *source, Op *op,
                          Value *tape) {
    Builder b = builder_before(logic->module, op);
    if (op->code == OP_FREE) {
        ir_op(&b, OP_TAPE_FREE, 2, (Value *[]){tape, op_freed_block(op)});
    } else {
        ValueList arguments = op_operand_values(logic->module->context, op, 1);
        const Op *call = call_without_freeing(logic, subject, &b, source, tape, arguments);
        for (int i = 0; i < op->results.count; i++)
            ir_replace_uses(op->results.items[i], call->results.items[i]);
    }
    op_erase(op);
}

static Region *no_free_body(Logic *logic, const Subject *subject, const Function *function) {
    Module *module = logic->module;
    Region *body = region_new(module);
    Builder b = builder_at_end(module, body);
    Value *tape = region_add_argument(module, body, ir_type(&b, TYPE_TAPE), "tape");
    ValueMap map = {.context = module->context};
    FOR_EACH (Value *const, argument, function->body->arguments) {
        Value *clone = region_add_argument(module, body, (*argument)->type, (*argument)->name);
        clone->declared = (*argument)->declared;
        value_map_set(&map, *argument, clone);
    }
    ir_yield(&b, clone_region_ops(&b, function->body, &map));

    const EffectTable *effects = subject->activity->effects;
    const BitSet *visible = objects_visible_to_callers(effects, function);
    OpList sources = region_ops(module->context, function->body);
    OpList ops = region_ops(module->context, body);
    for (int i = 0; i < ops.count; i++) {
        if ((ops.items[i]->code == OP_FREE || ops.items[i]->code == OP_CALL) &&
            bitset_intersects(&effects_of(effects, sources.items[i])->frees, visible))
            put_off_frees(logic, subject, sources.items[i], ops.items[i], tape);
        else
            call_original(module, ops.items[i]);
    }
    return body;
}

// It takes a tape first, and leaves to it the blocks that the function would have freed.
static Function *no_free_variant(Logic *logic, const Subject *subject, Function *function) {
    static const MemoTable variants = {sizeof(SubjectVariant)};
    SubjectVariant *variant = (SubjectVariant *)logic_variant(
        logic, &variants, MEMO_KEY((uintptr_t)subject, (uintptr_t)function));
    if (variant->function)
        return variant->function;
    Context *context = logic->module->context;
    const char *name = format(context, "%s_no_free", function->name);
    Function *copy = module_add_function(logic->module, name, LINKAGE_INTERNAL, NULL);
    copy->results = function->results;
    copy->location = function->location;
    copy->comment = format(context, "%s, leaving what it frees to the tape.", function->name);
    *variant = (SubjectVariant){copy, .source = function,
                                .is_differentiated_again =
                                    subject->activity->question->is_differentiated_again};
    open_variant(logic, variant);
    copy->body = no_free_body(logic, subject, function);
    close_variant(logic, variant);
    return variant->function;
}
