// logic.c: the memo of variants, and the preparing that every transform starts from.
#include "transform/logic.h"

#include "ir/clone.h"
#include "support/summary.h"

Logic *logic_new(Module *module, OptimizationLevel level, bool explain) {
    Logic *logic = NEW(module->context, Logic);
    *logic = (Logic){module, level, explain, .memo = memo_new(module->context)};
    return logic;
}

void logic_clear(Logic *logic) { logic->memo = memo_new(logic->module->context); }

void explain(const Logic *logic, Location location, const char *pattern, ...) {
    if (!logic->explain || is_in_runtime(location))
        return;
    Text message = {.context = logic->module->context};
    va_list arguments;
    va_start(arguments, pattern);
    text_vformat(&message, pattern, arguments);
    va_end(arguments);
    report(message.context, SEVERITY_REMARK, location, "%s", text_string(&message));
}

Function **logic_variant(Logic *logic, const MemoTable *table, MemoKey key) {
    Function **variant = (Function **)memo_record(logic->memo, table, key);
    if (*variant)
        explain(logic, (*variant)->location, "cache hit: '%s' is used again", (*variant)->name);
    return variant;
}

static Region **unprepared_body(const Module *module, const Function *function) {
    static const MemoTable bodies = {sizeof(Region *)};
    return (Region **)side_record(module, &bodies, function);
}

Region *body_as_written(const Module *module, const Function *function) {
    Region *kept = *unprepared_body(module, function);
    return kept ? kept : function->body;
}

// Preparing keeps a function's meaning, so it is done in place, and after all that it may inline.
Function *logic_prepared(Logic *logic, Function *function) {
    static const MemoTable prepared = {sizeof(bool)};
    bool *is_prepared = memo_record(logic->memo, &prepared, MEMO_KEY((uintptr_t)function));
    if (*is_prepared)
        return function;
    *is_prepared = true;
    if (logic->keeps_unprepared && !*unprepared_body(logic->module, function))
        *unprepared_body(logic->module, function) = clone_body(logic->module, function->body);
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i)->kind == VALUE_FUNCTION && op_operand(op, i)->function->body)
                logic_prepared(logic, op_operand(op, i)->function);
    if (is_kernel(function))
        logic->kernels->prepare(logic, function);
    else
        prepare_function(logic->module, function, logic->level);
    return function;
}
