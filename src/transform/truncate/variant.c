// variant.c: builds one function's truncated variant, asking the Logic for those of its callees.
//
// It starts from the body as it was written, since preparing folds arithmetic in the wide types.
#include "transform/truncate/truncate.h"

#include "ir/clone.h"
#include "ir/verify.h"
#include "opt/passes.h"

typedef struct {
    Logic *logic;
    Module *module;
    const Truncation *truncation;
} Truncator;

Function *copy_as_written(Module *module, const Function *function) {
    Function written = *function;
    written.body = body_as_written(module, function);
    Function *copy = clone_function(module, &written, function->name);
    promote_variables(module, copy);
    remove_dead_code(module, copy);
    return copy;
}

static Function *declare_truncated(Module *module, Function *function,
                                   const Truncation *truncation) {
    Context *context = module->context;
    const char *name =
        format(context, "%s_%s", function->name, format_name(context, truncation->rounding.format));
    Function *variant = module_add_function(module, name, LINKAGE_INTERNAL, function->signature);
    variant->origin = ORIGIN_REWRITTEN;
    variant->source = function;
    variant->results = function->results;
    variant->location = function->location;
    variant->flags = function->flags & (FUNCTION_KERNEL | FUNCTION_NEVER_RETURNS);
    if (function->derivation == DERIVE_AS_CONSTANT)
        variant->derivation = DERIVE_AS_CONSTANT;
    return variant;
}

// ---- Callees ----

static bool is_changed_operand(const Truncator *t, const Value *operand) {
    return is_narrowed(t->truncation, operand->type) ||
           (operand->kind == VALUE_GLOBAL &&
            needs_encoding(t->module->context, t->truncation, operand->global));
}

static bool has_narrowed_values(const Truncator *t, const Function *function) {
    const Region *body = body_as_written(t->module, function);
    FOR_EACH_NESTED_OP (op, body) {
        for (int i = 0; i < op->operands.count; i++)
            if (is_changed_operand(t, op_operand(op, i)))
                return true;
        if (op->code == OP_CALL &&
            (!op_callee(op) || truncation_obstacle(t->module->context, t->truncation, op).message))
            return true;
    }
    return false;
}

// Other functions are called as they are, and so keep their static data.
static bool is_affected(const Truncator *t, Function *function) {
    if (has_narrowed_values(t, function))
        return true;
    FunctionList reached = reachable_functions(t->module, function);
    FOR_EACH (Function *const, other, reached)
        if ((*other)->body && has_narrowed_values(t, *other))
            return true;
    return false;
}

static Value *variant_address(const Truncator *t, Function *function) {
    if (is_affected(t, function))
        function = logic_truncated(t->logic, function, t->truncation);
    else
        function = original_of(function);
    return ir_function_address(t->module, function);
}

Function *callback_at(const Op *op, int position) {
    if (op->code != OP_CALL || position == 0 || call_runs_body(op))
        return NULL;
    const Value *argument = ir_before_casts(op_operand(op, position));
    return argument->kind == VALUE_FUNCTION && argument->function->body ? argument->function : NULL;
}

// Code that is left as it is takes and gives ordinary values.
static void adapt_opaque_call(const Truncator *t, Op *call) {
    Builder b = builder_before(t->module, call);
    for (int i = 1; i < call->operands.count; i++) {
        Value *argument = op_operand(call, i);
        Function *callback = callback_at(call, i);
        if (callback)
            op_set_operand(call, i, ir_convert(&b, variant_address(t, callback), argument->type));
        else if (!ir_is_constant(argument))
            op_set_operand(call, i, expand_value(&b, t->truncation, argument));
    }
    if (!call->results.count || !is_encoded(t->truncation, op_result(call)->type))
        return;
    const Op *copy = duplicate_op(&b, call);
    op_replace(call, encode_value(&b, t->truncation, op_result(copy)));
}

// ---- Bodies ----

static void encode_literals(const Truncator *t, Op *op) {
    Builder b = builder_before(t->module, op);
    for (int i = 0; i < op->operands.count; i++) {
        Value *operand = op_operand(op, i);
        if (operand->kind == VALUE_FLOAT && operand != ir_zero(t->module, operand->type))
            op_set_operand(op, i, encode_value(&b, t->truncation, operand));
    }
}

static void encode_globals(const Truncator *t, Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        const Value *operand = op_operand(op, i);
        if (operand->kind != VALUE_GLOBAL || !is_changed_operand(t, operand))
            continue;
        Global *copy = logic_encoded(t->logic, operand->global, t->truncation);
        op_set_operand(op, i, ir_global_address(t->module, copy));
    }
}

static void fail_at_run_time(const Truncator *t, Op *op, Obstacle obstacle) {
    Builder b = builder_before(t->module, op);
    b.location = obstacle.location;
    ir_fail(&b, obstacle.message, obstacle.advice);
    op_abandon(t->module, op);
}

static void truncate_op(const Truncator *t, Op *op) {
    encode_globals(t, op);
    if (computes_in_format(t->truncation, op)) {
        narrow_operation(t->module, t->truncation, op);
    } else if (op->code == OP_CALL && !call_runs_body(op)) {
        adapt_opaque_call(t, op);
    } else {
        encode_literals(t, op);
        if (op->code == OP_CALL)
            op_set_operand(op, 0, variant_address(t, op_callee(op)));
    }
}

static void define_truncated(Logic *logic, Function *function, const Truncation *truncation,
                             Function *variant) {
    Context *context = logic->module->context;
    Truncator t = {logic, logic->module, truncation};
    Region *body = copy_as_written(t.module, function)->body;
    OpList ops = region_ops(context, body);
    FOR_EACH (Op *const, op, ops) {
        Obstacle obstacle = truncation_obstacle(context, truncation, *op);
        if (obstacle.message && !obstacle.is_tolerated)
            fail_at_run_time(&t, *op, obstacle);
    }
    ops = region_ops(context, body);
    FOR_EACH (Op *const, op, ops)
        truncate_op(&t, *op);
    variant->body = body;
    if (context->verify_passes)
        ir_verify(t.module, variant, "truncating");
}

Function *logic_truncated(Logic *logic, Function *function, const Truncation *truncation) {
    static const MemoTable variants = {sizeof(Function *)};
    Function **variant = logic_variant(logic, &variants, TRUNCATION_KEY(function, truncation));
    if (!*variant) {
        *variant = declare_truncated(logic->module, function, truncation);
        define_truncated(logic, function, truncation, *variant);
    }
    return *variant;
}
