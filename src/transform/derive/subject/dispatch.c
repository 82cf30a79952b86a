// dispatch.c: replaces each indirect call with a chain of tests, one for each possible target.
//
// The indirect call stays at the end of its chain while targets are being found, since the targets'
// own code may bring more. It is left there only if the pointer may come from outside the program.
//
// Of the targets that the caller may bring, those that could only be differentiated with another
// option are *held back*: they join the chain if the call turns out to have no derivative, and are
// otherwise left out.
#include "transform/derive/subject/targets.h"

#include "opt/passes.h"
#include "transform/indirect.h"
#include "transform/originals.h"

typedef struct {
    Workspace *workspace;
    TargetFinder finder;
    PointerMap *chains;         // From an indirect call to the FunctionList that it tests for.
    PointerSet *constant_calls; // The indirect calls for which nothing is held back.
} Dispatcher;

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

static void add_callers_targets(Dispatcher *dispatcher, const Program *program,
                                const PointsTo *points_to, IndirectCall *site) {
    Workspace *workspace = dispatcher->workspace;
    FunctionList targets = callers_targets(&dispatcher->finder, program, points_to, site->call);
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
        if (!dispatcher->finder.handed_out.count)
            find_handed_out(&dispatcher->finder);
        IndirectCall site = {*op, program->owners[(*op)->index],
                             known_targets(&dispatcher->finder, points_to, *op),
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
    Dispatcher dispatcher = {workspace, .finder = {.workspace = workspace}};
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
        balance_arms(workspace->module, site->call, *chain_of(&dispatcher, site->call));
        warn_of_tied(workspace, site);
        if (site->state.path)
            ask_for_type(workspace, site);
        else
            close_chain(&dispatcher, site);
    }
}
