// variant.c: widens the whole of a function's body.
#include "transform/batch/widen.h"

bool can_batch_call(Logic *logic, const Op *call) {
    enum { MOST_ARGUMENTS = 64 };
    Function *callee = op_callee(call);
    if (!call_runs_body(call) || never_returns(callee) || call->operands.count > MOST_ARGUMENTS ||
        (callee->signature && callee->signature->is_variadic))
        return false;
    return !calls_itself(logic->module, callee) && !widening_obstacle(callee->body);
}

static bool argument_varies(BatchKey key, const Value *argument) {
    return key.varying >> argument->position & 1;
}

static Function *declare_batched(Module *module, BatchKey key) {
    Context *context = module->context;
    const char *name = format(context, "%s_x%d", key.function->name, key.width);
    Function *variant = module_add_function(module, name, LINKAGE_INTERNAL, NULL);
    variant->location = key.function->location;
    variant->comment =
        format(context, "Does what %s does, for %d items at once.", key.function->name, key.width);
    variant->body = region_new(module);
    FOR_EACH (const Type *, result, key.function->results)
        PUSH(context, variant->results, lanes_for(module, *result, key.width));
    FOR_EACH (Value *, argument, key.function->body->arguments) {
        const Type *type = (*argument)->type;
        region_add_argument(module, variant->body,
                            argument_varies(key, *argument) ? lanes_for(module, type, key.width)
                                                            : type,
                            (*argument)->name);
    }
    if (key.is_masked)
        region_add_argument(module, variant->body,
                            lanes_for(module, type_basic(module->types, TYPE_BOOL), key.width),
                            "live");
    return variant;
}

static void define_batched(Logic *logic, BatchKey key, Function *variant) {
    Module *module = logic->module;
    Context *context = module->context;
    const Region *source = key.function->body;
    ValueMap values = {.context = context}, copies = {.context = context};
    ValueList varying = {0}, results = {0};
    FOR_EACH (Value *, argument, source->arguments) {
        value_map_set(&values, *argument, variant->body->arguments.items[(*argument)->position]);
        if (argument_varies(key, *argument))
            PUSH(context, varying, *argument);
    }
    Shape *shape = find_shape(module, key.function, source, key.width, varying, key.is_masked);
    Widener w = {logic,   shape,   builder_at_end(module, variant->body),
                 &values, &copies, .mask = key.is_masked ? LAST(variant->body->arguments) : NULL};
    widen_ops(&w, source);
    for (int i = 0; i < source->last->operands.count; i++)
        PUSH(context, results, lanes_of(&w, op_operand(source->last, i)));
    ir_yield(&w.b, results);
    tidy_function(module, variant, logic->level);
}

Function *logic_batch(Logic *logic, BatchKey key) {
    static const MemoTable variants = {sizeof(Function *)};
    MemoKey words =
        MEMO_KEY((uintptr_t)key.function, (uint64_t)key.width, key.varying, key.is_masked);
    Function **variant = logic_variant(logic, &variants, words);
    if (!*variant) {
        *variant = declare_batched(logic->module, key);
        define_batched(logic, key, *variant);
    }
    return *variant;
}
