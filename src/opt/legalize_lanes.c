// legalize_lanes.c: passes lanes between functions in memory, and then has them split.
//
// How a vector is passed depends on the compiler's flags, which compilers warn about.
#include "opt/pipeline.h"

#include "ir/verify.h"
#include "opt/passes.h"

static const Type *stored_type(const Builder *b, const Type *lanes) {
    if (lanes->element->kind != TYPE_BOOL)
        return lanes;
    return type_in_lanes_of(b->module->types, ir_type(b, TYPE_INT), lanes);
}

static void store_lanes(Builder *b, Value *pointer, Value *lanes) {
    ir_store(b, pointer, ir_convert(b, lanes, pointer->type->element));
}

static void load_instead(Builder *b, Value *lanes, const Type *type, Value *pointer) {
    Value *loaded = ir_load(b, pointer);
    ir_replace_uses(lanes, ir_convert(b, loaded, type));
}

// A pointer for each result of lanes is passed after the arguments, in the order of the results.
static void rewrite_call(Module *module, Op *call) {
    Builder before = builder_before(module, call), after = builder_after(module, call);
    for (int i = 1; i < call->operands.count; i++) {
        Value *argument = op_operand(call, i);
        if (!is_lanes(argument->type))
            continue;
        Value *variable = ir_variable(&before, stored_type(&before, argument->type), NULL);
        store_lanes(&before, variable, argument);
        op_set_operand(call, i, variable);
    }
    for (int i = 0; i < call->results.count; i++) {
        Value *result = call->results.items[i];
        if (!is_lanes(result->type))
            continue;
        Value *variable = ir_variable(&before, stored_type(&before, result->type), result->name);
        op_add_operand(module, call, variable);
        load_instead(&after, result, result->type, variable);
        op_remove_result(call, i--);
    }
}

static void rewrite_argument(Builder *b, Value *argument) {
    Value *stand_in = ir_variable(b, argument->type, argument->name);
    const Type *type = stand_in->type = argument->type;
    ir_replace_uses(argument, stand_in);
    argument->type = type_pointer(b->module->types, stored_type(b, type));
    argument->declared = NULL;
    argument->name = argument->name ? format(b->module->context, "%s_in", argument->name) : NULL;
    load_instead(b, stand_in, type, argument);
    op_erase(stand_in->op);
}

static void rewrite_interface(Module *module, Function *function) {
    Region *body = function->body;
    Builder start = builder_before(module, body->first), end = builder_at_end(module, body);
    FOR_EACH (Value *, argument, body->arguments)
        if (is_lanes((*argument)->type))
            rewrite_argument(&start, *argument);
    function->results = (TypeList){0};
    for (int i = 0; i < body->last->operands.count; i++) {
        Value *result = op_operand(body->last, i);
        if (!is_lanes(result->type)) {
            PUSH(module->context, function->results, result->type);
            continue;
        }
        const Type *pointer = type_pointer(module->types, stored_type(&end, result->type));
        store_lanes(&end, region_add_argument(module, body, pointer, "result"), result);
        op_remove_operand(body->last, i--);
    }
}

static void pass_in_memory(Module *module, Function *function) {
    if (!function->signature)
        rewrite_interface(module, function);
    OpList calls = region_ops_with(module->context, function->body, OP_CALL);
    FOR_EACH (Op *, call, calls)
        rewrite_call(module, *call);
}

void legalize_lanes(Module *module, FunctionList functions, OptimizationLevel level) {
    FOR_EACH (Function *, function, functions)
        if (is_defined_in_output(*function))
            pass_in_memory(module, *function);
    FOR_EACH (Function *, function, functions) {
        if (!is_defined_in_output(*function) || !split_lanes(module, *function))
            continue;
        if (module->context->verify_passes)
            ir_verify(module, *function, "split-lanes");
        tidy_function(module, *function, level);
    }
}
