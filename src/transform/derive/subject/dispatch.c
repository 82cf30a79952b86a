// dispatch.c: replaces each indirect call with a chain of tests, one for each possible target.
//
// The indirect call stays at the end of its chain while targets are being found, since the targets'
// own code may bring more. It is left there only if the pointer may come from outside the program.
//
// Libraries name their methods by *handles*, as in `const struct method *euler = &euler_table`.
// Other code could point one at another's table, but that is too rare to be worth a derivative of
// every method. So such a call fails at run time.
//
// Any other pointer from the caller may lead to each function that fits. Those that could only be
// differentiated with another option are *held back*: they join the chain if the call turns out to
// have no derivative, and are otherwise left out.
#include "transform/derive/subject/workspace.h"

#include "opt/passes.h"
#include "transform/indirect.h"
#include "transform/originals.h"

typedef struct {
    Workspace *workspace;
    PointerMap
        *chains; // From an indirect call to the FunctionList of the targets that it tests for.
    FunctionList handed_out;    // The functions that a caller could pass a pointer to.
    PointerSet *methods;        // Those of them that are static, and lie in the table of a handle.
    PointerSet *constant_calls; // The indirect calls for which nothing is held back.
} Dispatcher;

// ---- Finding targets ----

static bool hand_out(void *state, Value *value) {
    Dispatcher *dispatcher = state;
    if (value->kind == VALUE_FUNCTION &&
        !function_list_contains(dispatcher->handed_out, value->function))
        PUSH(dispatcher->workspace->context, dispatcher->handed_out, value->function);
    return false;
}

// Output could neither recognise nor copy a static handler that counts in a static variable. It may
// well be another program's, so it is left to the indirect call.
static void hand_out_if_reachable(Dispatcher *dispatcher, Value *value) {
    if (value->kind == VALUE_FUNCTION &&
        (value->function->linking.embedded_name ||
         !is_tied_to_its_file(dispatcher->workspace->module, value->function)))
        hand_out(dispatcher, value);
}

// Null unless the global is a handle.
static const Global *table_of(const Global *handle) {
    const Value *address = handle && handle->initializer && is_pointer(handle->declared)
                               ? handle->initializer->value
                               : NULL;
    const Global *table = address && address->kind == VALUE_GLOBAL ? address->global : NULL;
    return table && table->is_constant && table->linkage == LINKAGE_INTERNAL &&
                   handle->linkage == LINKAGE_EXTERNAL
               ? table
               : NULL;
}

static bool note_method(void *state, Value *value) {
    Dispatcher *dispatcher = state;
    if (value->kind == VALUE_FUNCTION && value->function->linkage == LINKAGE_INTERNAL)
        pointer_set_add(dispatcher->workspace->context, &dispatcher->methods, value->function);
    return false;
}

static void find_handed_out(Dispatcher *dispatcher) {
    Module *module = dispatcher->workspace->module;
    FOR_EACH (Global *const, global, module->globals) {
        visit_initializer((*global)->initializer, hand_out, dispatcher);
        if (table_of(*global))
            visit_initializer(table_of(*global)->initializer, note_method, dispatcher);
    }
    FOR_EACH (Function *const, item, module->functions) {
        Function *function = *item;
        bool is_defined = function->body || function->refusal || function->rules;
        if (function->linkage == LINKAGE_EXTERNAL && is_defined)
            hand_out(dispatcher, ir_function_address(module, function));
        if (!function->body || function->origin == ORIGIN_WORKING_COPY)
            continue;
        FOR_EACH_NESTED_OP (op, function->body)
            for (int i = op->code == OP_CALL; i < op->operands.count; i++)
                hand_out_if_reachable(dispatcher, op_operand(op, i));
    }
}

static bool may_come_from_outside(const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        ObjectKind kind = object_at(points_to, i)->kind;
        if (kind == OBJECT_FOREIGN || kind == OBJECT_ARGUMENT || kind == OBJECT_BEYOND)
            return true;
    }
    return false;
}

// Whether all that the pointer may get from the caller lies behind handles.
static bool comes_through_handles(const PointsTo *points_to, const Op *call) {
    bool has_handle = false;
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_ARGUMENT && object->kind != OBJECT_BEYOND)
            continue;
        if (!table_of(object->global))
            return false;
        has_handle = true;
    }
    return has_handle;
}

static FunctionList known_targets(const Dispatcher *dispatcher, const PointsTo *points_to,
                                  const Op *call) {
    Module *module = dispatcher->workspace->module;
    FunctionList targets = {0};
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        Function *function = object_at(points_to, i)->function;
        if (function && call_fits(module, call, function, FIT_LOOSELY))
            PUSH(module->context, targets, function);
    }
    return targets;
}

static FunctionList callers_targets(const Dispatcher *dispatcher, const Program *program,
                                    const PointsTo *points_to, const Op *call) {
    Module *module = program->module;
    FunctionList targets = {0};
    bool knows_method = comes_through_handles(points_to, call);
    FOR_EACH (Function *const, function, dispatcher->handed_out) {
        if (*function == program->entry->source ||
            (knows_method && pointer_set_has(dispatcher->methods, *function)) ||
            !call_fits(module, call, *function, FIT_EXACTLY))
            continue;
        if (contradicts_given_type(dispatcher->workspace, points_to, call, *function))
            advise_on_unknown_target(module, call,
                                     "pass objects of the types that --as has given, and add the "
                                     "file that defines the function");
        else
            PUSH(module->context, targets, *function);
    }
    FunctionList kept = without_library_tests(dispatcher->workspace, targets);
    if (kept.count < targets.count)
        advise_on_unknown_target(
            module, call,
            "add the file that defines the function, and move it out of the library's folder if it "
            "has a 'main' or is named test*; if the function is static, use --embed");
    return kept;
}

// The original of a static function is at another address than output's copy.
static bool fits_every_pointee(const Program *program, const PointsTo *points_to, const Op *call) {
    FOR_EACH_BIT (i, pointees(points_to, op_operand(call, 0))) {
        const Function *function = object_at(points_to, i)->function;
        if (function &&
            (!call_fits(program->module, call, function, FIT_LOOSELY) ||
             (function->linkage == LINKAGE_INTERNAL && !function->linking.embedded_name)))
            return false;
    }
    return true;
}

// ---- Building chains ----

static FunctionList *chain_of(Dispatcher *dispatcher, const Op *call) {
    Context *context = dispatcher->workspace->context;
    if (!pointer_map_find(dispatcher->chains, call))
        pointer_map_set(context, &dispatcher->chains, call, NEW(context, FunctionList));
    return pointer_map_find(dispatcher->chains, call);
}

typedef struct {
    Op *call;
    const Function *caller;
    FunctionList targets;
    bool is_open;    // Its pointer may lead to a function that the program does not name.
    bool is_covered; // A test for each target recognises every function that it may lead to.
    // These are held back. The second use static data, which their derivatives could not share.
    UntypedState state;
    FunctionList tied;
} IndirectCall;

typedef ARRAY(IndirectCall) IndirectCallList;

static void add_callers_targets(const Dispatcher *dispatcher, const Program *program,
                                const PointsTo *points_to, IndirectCall *site) {
    Workspace *workspace = dispatcher->workspace;
    FunctionList targets = callers_targets(dispatcher, program, points_to, site->call);
    bool holds_back = !pointer_set_has(dispatcher->constant_calls, site->call);
    if (holds_back)
        site->state = find_untyped_state(workspace, points_to, site->call, targets);
    FOR_EACH (Function *const, target, targets) {
        if (function_list_contains(site->state.methods, *target))
            continue;
        if (holds_back && uses_private_data(workspace->module, *target))
            PUSH(workspace->context, site->tied, *target);
        else
            PUSH(workspace->context, site->targets, *target);
    }
    if (!site->targets.count && !site->state.path) {
        site->targets = site->tied;
        site->tied = (FunctionList){0};
    }
}

static IndirectCallList find_sites(Dispatcher *dispatcher, const Program *program) {
    const PointsTo *points_to = NULL;
    IndirectCallList sites = {0};
    FOR_EACH (Op *const, op, program->ops) {
        if ((*op)->code != OP_CALL || op_callee(*op))
            continue;
        if (!points_to)
            points_to = analyze_points_to(program, true);
        if (!dispatcher->handed_out.count)
            find_handed_out(dispatcher);
        IndirectCall site = {*op, program->owners[(*op)->index],
                             known_targets(dispatcher, points_to, *op),
                             may_come_from_outside(points_to, *op),
                             .is_covered = fits_every_pointee(program, points_to, *op)};
        if (site.is_open)
            add_callers_targets(dispatcher, program, points_to, &site);
        PUSH(dispatcher->workspace->context, sites, site);
    }
    return sites;
}

static bool extend_chain(Dispatcher *dispatcher, const IndirectCall *site) {
    FunctionList *chain = chain_of(dispatcher, site->call);
    int count = chain->count;
    FOR_EACH (Function *const, target, site->targets) {
        if (function_list_contains(*chain, *target))
            continue;
        PUSH(dispatcher->workspace->context, *chain, *target);
        Workspace *workspace = dispatcher->workspace;
        add_direct_arm(workspace->module, site->call, *target,
                       workspace->target_for(workspace, site->caller, *target));
    }
    return chain->count > count;
}

// With no other target left, the last one needs no test. It may be a static function whose original
// address output cannot name; for any other such function, the indirect call has to stay. A call
// with no target at all is to a hook that nothing sets.
static void close_chain(Dispatcher *dispatcher, const IndirectCall *site) {
    FunctionList targets = *chain_of(dispatcher, site->call);
    if (!site->is_open && site->is_covered && !targets.count) {
        Builder b = builder_before(dispatcher->workspace->module, site->call);
        ir_fail(&b, "a call goes through a pointer that leads to no function", NULL);
        op_abandon(b.module, site->call);
    }
    if (site->is_open || !targets.count || (targets.count > 1 && !site->is_covered))
        return;
    Op *branch = op_enclosing(site->call);
    const Op *yield = branch->regions[0]->last;
    FOR_EACH_OP (op, branch->regions[0])
        if (op->code == OP_CALL)
            op->flags = 0;
    region_move_ops(branch->regions[0], branch->parent, branch);
    FOR_EACH (Value *const, result, branch->results)
        ir_replace_uses(*result, op_operand(yield, (*result)->position));
    op_erase(branch);
}

// ---- Targets that are held back ----

// Returns whether any call gets back its targets.
static bool release_constant_calls(Dispatcher *dispatcher, const Program *program,
                                   IndirectCallList sites) {
    const ActivityGraph *graph = NULL;
    bool has_any = false;
    FOR_EACH (const IndirectCall, site, sites) {
        if (!site->state.path && !site->tied.count)
            continue;
        graph = graph ? graph : least_activity(program, dispatcher->workspace->question);
        if (!is_active_opaque_call(graph, site->call))
            has_any |= pointer_set_add(dispatcher->workspace->context, &dispatcher->constant_calls,
                                       site->call);
    }
    return has_any;
}

// It is said once, however many calls it holds for.
static void report_held_back(Workspace *workspace, Severity severity, const char *message,
                             const char *advice, const char *option) {
    Location location = workspace->entry->location;
    if (find_diagnostic(workspace->context, location, message))
        return;
    report(workspace->context, severity, location, "%s", message);
    offer_option(workspace->context, severity == SEVERITY_ERROR ? option : NULL);
    report(workspace->context, SEVERITY_NOTE, (Location){0}, "%s", advice);
    if (severity == SEVERITY_ERROR)
        context_fail_later(workspace->context);
}

static void ask_for_type(Workspace *workspace, const IndirectCall *site) {
    Context *context = workspace->context;
    const char *option = format(context, "--as '%s=TYPE'", site->state.path);
    Text advice = {.context = context};
    text_format(&advice, "add %s, with the type for the method that you use:", option);
    FOR_EACH (const char *const, type, site->state.types)
        text_format(&advice, "%s %s", type == site->state.types.items ? "" : ",", *type);
    const char *message =
        format(context, "%s methods keep floats behind '%s', whose type adc cannot tell%s",
               site->targets.count ? "some" : "the", site->state.path,
               site->targets.count ? "; the derivative fails if it gets to one" : "");
    report_held_back(workspace, site->targets.count ? SEVERITY_WARNING : SEVERITY_ERROR, message,
                     text_string(&advice), option);
    advise_on_unknown_target(workspace->module, site->call, text_string(&advice));
    if (!site->targets.count)
        remove_refused_method(workspace->module, site->call);
}

static void warn_of_tied(Workspace *workspace, const IndirectCall *site) {
    FOR_EACH (Function *const, target, site->tied)
        report_held_back(workspace, SEVERITY_WARNING,
                         format(workspace->context,
                                "'%s' uses static data that another file cannot share; the "
                                "derivative fails if a pointer leads to it",
                                (*target)->name),
                         EMBED_ADVICE, NULL);
    if (site->tied.count)
        advise_on_unknown_target(workspace->module, site->call,
                                 "add the file that defines the function; if it is static or uses "
                                 "static data, use --embed");
}

void dispatch_indirect_calls(Workspace *workspace, Function *entry) {
    Dispatcher dispatcher = {.workspace = workspace};
    IndirectCallList sites = {0};
    for (bool grew = true; grew;) {
        const Program *program = releasable_program_of(workspace->module, entry);
        grew = false;
        sites = find_sites(&dispatcher, program);
        FOR_EACH (const IndirectCall, site, sites)
            grew |= extend_chain(&dispatcher, site);
        grew = grew || release_constant_calls(&dispatcher, program, sites);
        release_program(program);
    }
    FOR_EACH (const IndirectCall, site, sites) {
        warn_of_tied(workspace, site);
        if (site->state.path)
            ask_for_type(workspace, site);
        else
            close_chain(&dispatcher, site);
    }
}
