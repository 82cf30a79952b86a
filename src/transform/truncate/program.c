// program.c: truncates all that an entry reaches, once each call is direct and nothing is refused.
//
// An obstacle in code that only an indirect call may lead to is a warning, and the variant fails
// there at run time. Any other is an error.
#include "transform/truncate/truncate.h"

#include "transform/derive/subject/workspace.h"

// ---- Indirect calls ----

static bool has_indirect_calls(Module *module, Function *entry) {
    FunctionList functions = reachable_functions(module, entry);
    FOR_EACH (Function *const, function, functions) {
        const Region *body = body_as_written(module, *function);
        for (const Op *op = body ? body->first : NULL; op; op = op_next_nested(op, body))
            if (op->code == OP_CALL && !op_callee(op))
                return true;
    }
    return false;
}

static Function *written_copy(Copier *copier, Function *function) {
    Function *copy = copy_as_written(copier->module, function);
    copy->origin = ORIGIN_WORKING_COPY;
    copy->source = function;
    if (function->derivation == DERIVE_AS_CONSTANT)
        copy->derivation = DERIVE_AS_CONSTANT;
    return copy;
}

static Function *written_target(Workspace *workspace, const Function *caller, Function *target) {
    (void)caller;
    return copy_call_graph(&workspace->active, target);
}

// Where a pointer may lead depends on the entry, so such a program gets copies of its own.
static Function *with_direct_calls(Logic *logic, Function *entry) {
    Module *module = logic->module;
    if (!has_indirect_calls(module, entry))
        return entry;
    Workspace workspace = {logic,
                           module,
                           module->context,
                           .entry = entry,
                           .active = {module, .clone = written_copy},
                           .target_for = written_target};
    Function *copy = copy_call_graph(&workspace.active, entry);
    dispatch_indirect_calls(&workspace, copy);
    return copy;
}

// ---- Obstacles ----

typedef struct CallChain {
    const Function *function;
    const Op *call; // Null for the entry.
    const struct CallChain *caller;
} CallChain;

typedef struct {
    Module *module;
    const Truncation *truncation;
    PointerSet *seen;
    ARRAY(const CallChain *) possible; // Targets of indirect calls, which are inspected last.
    Severity severity;
} Inspection;

static void report_obstacle(const Inspection *inspection, const CallChain *chain, Severity severity,
                            Obstacle obstacle) {
    Context *context = inspection->module->context;
    bool is_put_off = severity == SEVERITY_WARNING && !obstacle.is_tolerated;
    severity = obstacle.is_tolerated ? SEVERITY_WARNING : severity;
    report(context, severity, obstacle.location, "%s%s", obstacle.message,
           is_put_off ? "; the truncated function fails if it gets here" : "");
    offer_option(context, severity == SEVERITY_ERROR ? obstacle.option : NULL);
    report_inlined_calls(context, obstacle.location);
    for (; chain->call; chain = chain->caller)
        report(context, SEVERITY_NOTE, chain->call->location, "in the call to '%s' here",
               chain->function->name);
    report(context, SEVERITY_NOTE, (Location){0}, "%s", obstacle.advice);
    if (severity == SEVERITY_ERROR)
        context_fail_later(context);
}

static void inspect(Inspection *inspection, const CallChain *chain);

static void inspect_callees(Inspection *inspection, const CallChain *chain, const Op *call) {
    Context *context = inspection->module->context;
    for (int i = 0; i < call->operands.count; i++) {
        const Function *callee = i == 0 ? op_callee(call) : callback_at(call, i);
        if (!callee || !callee->body)
            continue;
        CallChain *next = NEW(context, CallChain);
        *next = (CallChain){callee, call, chain};
        if (call->flags & OP_POSSIBLE)
            PUSH(context, inspection->possible, next);
        else
            inspect(inspection, next);
    }
}

// Any pointer may lead to a function outside the input, so that case gets no warning.
static void inspect(Inspection *inspection, const CallChain *chain) {
    Context *context = inspection->module->context;
    if (!pointer_set_add(context, &inspection->seen, chain->function))
        return;
    const Region *body = copy_as_written(inspection->module, chain->function)->body;
    FOR_EACH_NESTED_OP (op, body) {
        Obstacle obstacle = truncation_obstacle(context, inspection->truncation, op);
        bool is_possible = op->code == OP_CALL && (op->flags & OP_POSSIBLE);
        if (obstacle.message && !(is_possible && !op_callee(op)))
            report_obstacle(inspection, chain,
                            is_possible ? SEVERITY_WARNING : inspection->severity, obstacle);
        else if (op->code == OP_CALL)
            inspect_callees(inspection, chain, op);
    }
}

Function *truncate_program(Logic *logic, Function *entry, const Truncation *truncation) {
    Function *direct = with_direct_calls(logic, entry);
    Inspection inspection = {
        .module = logic->module, .truncation = truncation, .severity = SEVERITY_ERROR};
    inspect(&inspection, &(CallChain){.function = direct});
    context_stop_if_failing(logic->module->context);
    inspection.severity = SEVERITY_WARNING;
    for (int i = 0; i < inspection.possible.count; i++)
        inspect(&inspection, inspection.possible.items[i]);
    return logic_truncated(logic, direct, truncation);
}
