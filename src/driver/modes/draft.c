// draft.c: assembles a function from its parameters, and describes it for a further derivative.
#include "driver/modes/draft.h"

#include "opt/passes.h"

#include "transform/derive/overrides.h"

static const Type *argument_type(Module *module, const Type *declared) {
    return is_aggregate(declared) ? type_pointer(module->types, declared->plain) : declared->plain;
}

Draft draft_new(Module *module, const Type *result, Location location) {
    Draft draft = {.b = builder_at_end(module, region_new(module)), .result = result};
    draft.b.location = location;
    if (is_aggregate(result))
        draft.result_room =
            region_add_argument(module, draft.b.region, argument_type(module, result), NULL);
    return draft;
}

Value *draft_parameter(Draft *draft, const Type *declared, const char *name) {
    Module *module = draft->b.module;
    PUSH(module->context, draft->parameters, declared);
    Value *argument =
        region_add_argument(module, draft->b.region, argument_type(module, declared), name);
    argument->declared = declared;
    return argument;
}

Function *draft_finish(Draft *draft, const char *name, Linkage linkage, Value *result) {
    Module *module = draft->b.module;
    ir_op(&draft->b, OP_YIELD, result != NULL, &result);
    Function *function =
        module_add_function(module, name, linkage,
                            type_function(module->types, draft->result, draft->parameters, false));
    function->location = draft->b.location;
    function->body = draft->b.region;
    return function;
}

void absorb_call(Logic *logic, Function *function, Op *call) {
    if (!is_huge(op_callee(call)))
        inline_call(logic->module, call);
    simplify_function(logic->module, function, logic->level);
}

const char *parameter_name(Context *context, const char *prefix, const Parameter *parameter) {
    const char *name = parameter->argument->name;
    return name ? format(context, "%s_%s", prefix, name) : NULL;
}

Value *length_of(Builder *b, const Derivative *derivative, const Parameter *parameter,
                 ValueList primals) {
    ValueList arguments = {0};
    for (int i = 0; i < derivative->parameters.count; i++)
        if (!derivative->parameters.items[i].is_added)
            PUSH(b->module->context, arguments, primals.items[i]);
    return compute_length(b, parameter->length, arguments);
}

Derivative derivative_of(const Derivative *derivative, Function *function, const char *name) {
    return (Derivative){.function = function,
                        .name = name,
                        .linkage = LINKAGE_INTERNAL,
                        .result = RESULT_IGNORED,
                        .direction = DIRECTION_FORWARD,
                        .width = derivative->width,
                        .strong_zero = derivative->strong_zero,
                        .runtime_activity = derivative->runtime_activity};
}

void add_parameter_like(Context *context, Derivative *derivative, Parameter model) {
    const Function *function = derivative->function;
    int position = derivative->parameters.count;
    model.declared = function->signature->parameters.items[position];
    model.argument =
        function->body->arguments.items[position + is_aggregate(function->signature->element)];
    PUSH(context, derivative->parameters, model);
}
