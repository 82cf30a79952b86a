// calls.c: has a traced function call the traced variants of its generative callees.
#include "transform/trace/tracer.h"

#include "transform/indirect.h"
#include "transform/trace/sites.h"

#include <string.h>

// ---- Direct calls ----

static Value *counter_for(ModelTracer *tracer, const char *name) {
    FOR_EACH (const CallCounter, counter, tracer->counters)
        if (strcmp(counter->name, name) == 0)
            return counter->variable;
    Builder b = builder_before(tracer->module, tracer->variant->body->first);
    const Type *type = ir_type(&b, TYPE_LONG);
    CallCounter counter = {name, ir_zeroed_variable(&b, type, NULL)};
    counter.variable->name = format(b.module->context, "%s_calls", name);
    PUSH(b.module->context, tracer->counters, counter);
    return counter.variable;
}

typedef struct {
    Value *name, *ordinal;
} CallAddress;

static CallAddress next_address(ModelTracer *tracer, Builder *b, const Function *callee,
                                Value *given) {
    if (given)
        return (CallAddress){given, ir_integer(b->module, ir_type(b, TYPE_LONG), -1)};
    Value *counter = counter_for(tracer, source_name(callee)), *ordinal = ir_load(b, counter);
    ir_store(b, counter, ir_add(b, ordinal, ir_constant(b, ordinal, 1)));
    const char *prefix = tracer->key->store->call_prefix;
    const char *name =
        format(b->module->context, "%s%s", prefix ? prefix : "", source_name(callee));
    return (CallAddress){ir_text(b, name), ordinal};
}

// Replaces one of the extras with the callee's part of it.
static void descend(const ModelTracer *tracer, Builder *b, StoreFunction function,
                    CallAddress address, Value **trace) {
    if (!*trace)
        return;
    Value *arguments[] = {*trace, address.name, address.ordinal};
    Value *part = call_store(b, tracer->access, function, COUNT_OF(arguments), arguments);
    *trace = ir_convert(b, part, (*trace)->type);
}

static void require_traceable(Context *context, const Op *call, const Function *callee) {
    if (call_runs_body(call))
        return;
    if (callee->body) {
        Refusal mismatch = explain_mismatch(context, callee);
        report(context, SEVERITY_ERROR, call->location, "%s", mismatch.message);
        report(context, SEVERITY_NOTE, (Location){0}, "%s", mismatch.advice);
        context_unwind(context);
    }
    const Refusal *refusal = callee->refusal;
    report(context, SEVERITY_ERROR, refusal->location, "%s", refusal->message);
    report(context, SEVERITY_NOTE, call->location, "in the call to '%s', which makes choices",
           callee->name);
    if (refusal->advice)
        report(context, SEVERITY_NOTE, (Location){0}, "%s", refusal->advice);
    context_unwind(context);
}

static void trace_direct_call(ModelTracer *tracer, Op *call, Value *given) {
    Module *module = tracer->module;
    TraceKey key = *tracer->key;
    key.function = op_callee(call);
    require_traceable(module->context, call, key.function);
    Builder b = builder_before(module, call);
    Value *extras[EXTRA_COUNT];
    memcpy((void *)extras, (const void *)tracer->extras, sizeof extras);
    extras[EXTRA_LOG_LIKELIHOOD] = new_sum(&b, "score");
    if (tracer->position)
        extras[EXTRA_POSITION] =
            ir_variable_with(&b, ir_type(&b, TYPE_SIZE), ir_load(&b, tracer->position), NULL);
    CallAddress address = {0};
    if (key.store)
        address = next_address(tracer, &b, key.function, given);
    descend(tracer, &b, STORE_ADD_CALL, address, &extras[EXTRA_TRACE]);
    descend(tracer, &b, STORE_GET_CALL, address, &extras[EXTRA_OBSERVATIONS]);

    op_set_callee(module, call, logic_trace(tracer->logic, key));
    ValueList added = with_extras(module, &key, (ValueList){0}, extras);
    FOR_EACH (Value *const, extra, added)
        op_add_operand(module, call, *extra);

    b = builder_after(module, call);
    add_score(tracer, &b, ir_load(&b, extras[EXTRA_LOG_LIKELIHOOD]));
    if (tracer->position)
        ir_store(&b, tracer->position, ir_load(&b, extras[EXTRA_POSITION]));
    Value *ends[] = {tracer->extras[EXTRA_TRACE], address.name, address.ordinal,
                     extras[EXTRA_TRACE]};
    if (key.store)
        call_store(&b, tracer->access, STORE_END_CALL, COUNT_OF(ends), ends);
}

// ---- Calls through pointers ----

// Output has a copy of a static function, at another address than the one its own file takes.
static const Function *static_model_among(const Module *module, FunctionList functions) {
    FOR_EACH (Function *const, function, functions)
        if (has_model(module, *function) && (*function)->linkage == LINKAGE_INTERNAL &&
            !(*function)->linking.embedded_name)
            return *function;
    return NULL;
}

static void fail_unless_known(Module *module, Op *call, FunctionList callees,
                              const Function *hidden) {
    Builder b = builder_before(module, call);
    Value *is_known = ir_bool(module, false);
    FOR_EACH (Function *const, callee, callees)
        if (!has_model(module, *callee))
            is_known = ir_binary(&b, OP_OR, is_known, leads_to(&b, op_operand(call, 0), *callee));
    Builder unknown = builder_within(&b, ir_if(&b, is_known)->regions[1]);
    ir_fail(&unknown,
            format(module->context,
                   "a pointer may lead to the static function '%s', whose "
                   "choices would be missed",
                   hidden->name),
            "make that external, or use --embed");
}

static void trace_indirect_call(ModelTracer *tracer, Op *call, Value *address) {
    FunctionList callees = possible_callees(tracer->module, call);
    FOR_EACH (Function *const, callee, callees)
        if (has_model(tracer->module, *callee))
            trace_direct_call(tracer, add_direct_arm(tracer->module, call, *callee, *callee),
                              address);
    const Function *hidden = static_model_among(tracer->module, callees);
    if (hidden)
        fail_unless_known(tracer->module, call, callees, hidden);
}

void trace_call(ModelTracer *tracer, Op *call, Value *address) {
    const Function *escaping = escaping_model(tracer->module, call);
    if (escaping)
        fail(tracer->module->context, call->location,
             "cannot trace the choices that '%s' makes when '%s' calls it; add the file that "
             "defines '%s'",
             escaping->name, op_callee(call)->name, op_callee(call)->name);
    if (!op_callee(call))
        trace_indirect_call(tracer, call, address);
    else if (has_model(tracer->module, op_callee(call)))
        trace_direct_call(tracer, call, address);
}
