// legalize_lanes.c: turns lanes into the vectors that a C compiler has.
//
// Lanes pass between functions in memory, as the way to pass a vector depends on the compiler's
// flags. Each function is then split once for each size of vector, and the preprocessor picks a
// version. All have the same lanes, and so the same loops, tapes and remainders:
//
//     8 lanes of double  =>  1 vector for AVX-512, 2 for AVX, 4 for SSE2 or NEON
#include "opt/pipeline.h"

#include "ir/clone.h"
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

static Function *unsplit_version(Module *module, const Function *function) {
    Function *version = NEW(module->context, Function);
    *version = *function;
    version->body = clone_body(module, function->body);
    version->narrow = version->wide = NULL;
    return version;
}

static void split_and_tidy(Module *module, Function *function, int vector_bytes,
                           OptimizationLevel level) {
    split_lanes(module, function, vector_bytes);
    if (module->context->verify_passes)
        ir_verify(module, function, "split-lanes");
    tidy_function(module, function, level);
}

// A long function is later cut into parts, which its versions could not share.
static bool are_short(FunctionList functions) {
    enum { LONGEST_WITH_VERSIONS = 5000 };
    FOR_EACH (Function *const, function, functions)
        if (region_size((*function)->body) > LONGEST_WITH_VERSIONS)
            return false;
    return true;
}

static void split_for_each_size(Module *module, FunctionList functions, OptimizationLevel level) {
    FunctionList unsplit = {0};
    FOR_EACH (Function *const, function, functions) {
        PUSH(module->context, unsplit, unsplit_version(module, *function));
        split_and_tidy(module, *function, VECTOR_BYTES, level);
    }
    if (!are_short(functions)) {
        module->vector_bytes = VECTOR_BYTES;
        return;
    }
    for (int i = 0; i < functions.count; i++) {
        Function *function = functions.items[i];
        function->narrow = unsplit.items[i];
        function->wide = unsplit_version(module, function->narrow);
        split_and_tidy(module, function->narrow, NARROW_VECTOR_BYTES, level);
        split_and_tidy(module, function->wide, WIDE_VECTOR_BYTES, level);
    }
}

void legalize_lanes(Module *module, FunctionList functions, OptimizationLevel level) {
    FunctionList with_lanes = {0};
    FOR_EACH (Function *, function, functions) {
        if (!is_defined_in_output(*function))
            continue;
        pass_in_memory(module, *function);
        if (region_find_op((*function)->body, op_has_lanes))
            PUSH(module->context, with_lanes, *function);
    }
    if (!module->vector_bytes && (module->is_portable || !are_short(with_lanes)))
        module->vector_bytes = VECTOR_BYTES;
    if (!module->vector_bytes)
        split_for_each_size(module, with_lanes, level);
    else
        FOR_EACH (Function *const, function, with_lanes)
            split_and_tidy(module, *function, module->vector_bytes, level);
}
