// draft.c: assembles a function from its parameters, and calls one by its Signature.
#include "transform/derive/signature.h"

static const Type *argument_type(Module *module, const Type *declared) {
    return is_aggregate(declared) ? type_pointer(module->types, declared->plain) : declared->plain;
}

Draft draft_new(Module *module, const Type *result, Location location) {
    Draft draft = {.b = builder_at_end(module, region_new(module)), .result = result};
    draft.b.location = location;
    if (is_aggregate(result))
        draft.result_buffer =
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

Function *finish_glue(Draft *draft, const char *name, Value *result) {
    Function *function = draft_finish(draft, name, LINKAGE_INTERNAL, result);
    function->origin = ORIGIN_REWRITTEN;
    return function;
}

Draft draft_from(Module *module, const Signature *signature, Location location) {
    Draft draft = draft_new(module, signature->result, location);
    draft.passed = NEW_ARRAY(module->context, Passed, signature->primals.count);
    draft.passed[RESULT_NUMBER].as[PARAMETER_PRIMAL] = draft.result_buffer;
    FOR_EACH (const Parameter, parameter, signature->parameters) {
        Value *value = draft_parameter(&draft, parameter->type, parameter->name);
        draft.passed[parameter->primal->number].as[parameter->kind] = value;
        if (parameter->kind == PARAMETER_PRIMAL)
            PUSH(module->context, draft.primals, value);
    }
    return draft;
}

ValueList passed_arguments(Context *context, const Signature *signature, const Passed *passed) {
    ValueList arguments = {0};
    if (is_aggregate(signature->result))
        PUSH(context, arguments, passed[RESULT_NUMBER].as[PARAMETER_PRIMAL]);
    FOR_EACH (const Parameter, parameter, signature->parameters)
        PUSH(context, arguments, passed[parameter->primal->number].as[parameter->kind]);
    return arguments;
}

Op *call_with_passed(Builder *b, Function *callee, const Signature *signature,
                     const Passed *passed) {
    return ir_call(b, callee, passed_arguments(b->module->context, signature, passed));
}

Value *call_result(const Op *call) { return call->results.count ? op_result(call) : NULL; }
