// expand.c: builds the function of each site, after those of the sites that its target reaches.
#include "enzyme/expand.h"

#include "emit/emit.h"
#include "enzyme/expansion.h"
#include "frontend/enzyme/protocol.h"
#include "opt/passes.h"
#include "transform/derive/overrides.h"

static void (*const adapters[ENTRY_COUNT])(Adapter *adapter) = {
    [ENTRY_AUTODIFF] = adapt_autodiff,
    [ENTRY_FWDDIFF] = adapt_fwddiff,
    [ENTRY_AUGMENTFWD] = adapt_augmentfwd,
    [ENTRY_AUGMENTSIZE] = adapt_augmentsize,
    [ENTRY_REVERSE] = adapt_reverse,
    [ENTRY_FWDSPLIT] = adapt_fwdsplit,
    [ENTRY_BATCH] = adapt_batch,
    [ENTRY_TRUNCATE_OP_FUNC] = adapt_truncate_function,
    [ENTRY_TRUNCATE_MEM_FUNC] = adapt_truncate_function,
    [ENTRY_TRUNCATE_MEM_VALUE] = adapt_truncate_value,
    [ENTRY_EXPAND_MEM_VALUE] = adapt_truncate_value,
    [ENTRY_LIKELIHOOD] = adapt_trace,
    [ENTRY_TRACE] = adapt_trace,
    [ENTRY_CONDITION] = adapt_trace,
    [ENTRY_SAMPLE] = adapt_sample,
    [ENTRY_OBSERVE] = adapt_observe,
    [ENTRY_FIXED_POINT] = adapt_fixed_point,
    [ENTRY_SET_FIXED_POINT] = adapt_set_fixed_point,
    [ENTRY_CALL_INACTIVE] = adapt_call_inactive,
    [ENTRY_ITER] = adapt_iter,
    [ENTRY_IGNORE_DERIVATIVES] = adapt_ignore_derivatives,
    [ENTRY_FLOAT] = adapt_type_hint,
    [ENTRY_DOUBLE] = adapt_type_hint,
    [ENTRY_INTEGER] = adapt_type_hint,
    [ENTRY_POINTER] = adapt_type_hint,
};

static FunctionList targets_of(const EnzymeSite *site) {
    return has_target(site->entry) ? site->arguments.items->functions : (FunctionList){0};
}

void validate_expand(Context *context, const AdcRequest *request) {
    if (request->header_path || request->functions.count)
        fail(context, (Location){0}, "'expand' takes no functions, and writes no header");
}

FunctionList site_targets(Compilation *compilation) {
    FunctionList all = {0};
    FOR_EACH (EnzymeSite *const, site, compilation->directives.enzyme->sites) {
        FunctionList targets = targets_of(*site);
        FOR_EACH (Function *const, target, targets)
            PUSH(compilation->context, all, *target);
    }
    return all;
}

// ---- One site ----

static void check_target(const Adapter *adapter) {
    const Function *target = adapter->target;
    const EnzymeSite *site = adapter->site;
    if (target->signature->is_variadic && target->signature->parameters.count)
        fail(adapter->context, site->location,
             "'%s' takes variable arguments; give %s a function that calls it", target->name,
             entry_names[site->entry]);
    if (target->body || *stand_in_of(adapter->expansion->module, target) ||
        site->entry == ENTRY_CALL_INACTIVE)
        return;
    if (!target->refusal)
        fail(adapter->context, site->arguments.items->location,
             "'%s' is declared but not defined; add the file that defines it", target->name);
    require_body(adapter->context, target);
}

static void adapt(Adapter adapter, Function *target) {
    const EnzymeSite *site = adapter.site;
    adapter.target = target;
    if (target)
        check_target(&adapter);
    adapters[site->entry](&adapter);
}

// The first argument says at run time which target it is.
static void adapt_to_targets(Adapter adapter, const Region *body) {
    FunctionList targets = targets_of(adapter.site);
    for (int i = 0; i + 1 < targets.count; i++) {
        Builder b = adapter.b;
        Value *given = body->arguments.items[is_aggregate(adapter.site->declared->element)];
        Value *address =
            ir_convert(&b, ir_function_address(b.module, targets.items[i]), given->type);
        Op *branch = ir_if(&b, ir_binary(&b, OP_EQ, given, address));
        adapter.b = builder_within(&b, branch->regions[0]);
        adapt(adapter, targets.items[i]);
        adapter.b = builder_within(&b, branch->regions[1]);
    }
    adapt(adapter, targets.count ? LAST(targets) : NULL);
}

static const char *site_comment(Context *context, const EnzymeSite *site) {
    FunctionList targets = targets_of(site);
    return format(context, "Stands for %s%s%s on line %d.", entry_names[site->entry],
                  targets.count ? " of " : "", list_function_names(context, targets),
                  site->location.line);
}

typedef struct {
    Expansion *expansion;
    const EnzymeSite *site;
} Building;

static void define_site(void *state) {
    Expansion *expansion = ((Building *)state)->expansion;
    const EnzymeSite *site = ((Building *)state)->site;
    const Type *result = site->declared->element;
    Draft draft = draft_new(expansion->module, result, site->location);
    Adapter adapter = {.expansion = expansion, .context = expansion->context, .site = site};
    FOR_EACH (const Type *const, type, site->declared->parameters)
        PUSH(expansion->context, adapter.parameters, draft_parameter(&draft, *type, NULL));
    if (has_target(site->entry) && adapter.parameters.count)
        adapter.parameters.items[0]->name = "function";
    bool is_scalar = !draft.result_buffer && result->kind != TYPE_VOID;
    adapter.result =
        is_scalar ? ir_variable(&draft.b, result->plain, "result") : draft.result_buffer;
    if (adapter.result)
        assign_zero(&draft.b, adapter.result);
    adapter.b = draft.b;
    adapt_to_targets(adapter, draft.b.region);
    Value *value = is_scalar ? ir_load(&draft.b, adapter.result) : NULL;
    ir_op(&draft.b, OP_YIELD, is_scalar, &value);

    Function *function = site->function;
    function->signature = site->declared;
    function->body = draft.b.region;
}

// A trace must find each choice in the function that makes it.
void define_choices(Compilation *compilation) {
    Module *module = compilation->module;
    const EnzymeUses *uses = compilation->directives.enzyme;
    Expansion expansion = {.module = module, .context = module->context, .uses = uses};
    PointerSet *choices = NULL;
    FOR_EACH (EnzymeSite *const, site, uses->sites) {
        if ((*site)->entry != ENTRY_SAMPLE && (*site)->entry != ENTRY_OBSERVE)
            continue;
        define_site(&(Building){&expansion, *site});
        pointer_set_add(module->context, &choices, (*site)->function);
    }
    for (int i = 0; choices && i < module->functions.count; i++) {
        const Region *body = module->functions.items[i]->body;
        OpList calls = body ? region_ops_with(module->context, body, OP_CALL) : (OpList){0};
        FOR_EACH (Op *const, call, calls)
            if (pointer_set_has(choices, op_callee(*call)))
                inline_call(module, *call);
    }
}

static void finish_site(void *state) {
    const Expansion *expansion = ((Building *)state)->expansion;
    const EnzymeSite *site = ((Building *)state)->site;
    if (!site->function->body)
        define_site(state);
    site->function->refusal = NULL;
    site->function->origin = ORIGIN_GENERATED;
    site->function->comment = site_comment(expansion->context, site);
    simplify_function(expansion->module, site->function, expansion->logic->level);
}

// ---- The order ----

static void build_in_order(Expansion *expansion, const EnzymeSite *site);

static bool shares_target(const EnzymeSite *a, const EnzymeSite *b) {
    FunctionList targets = targets_of(a);
    FOR_EACH (Function *const, target, targets)
        if (function_list_contains(targets_of(b), *target))
            return true;
    return false;
}

static FunctionList reached_by(const Expansion *expansion, const EnzymeSite *site) {
    FunctionList targets = targets_of(site), all = {0};
    FOR_EACH (Function *const, target, targets) {
        FunctionList reached = reachable_functions(expansion->module, *target);
        FOR_EACH (Function *const, function, reached)
            PUSH(expansion->context, all, *function);
    }
    return all;
}

static void build_what_is_needed(Expansion *expansion, const EnzymeSite *site) {
    FunctionList reached = reached_by(expansion, site);
    bool takes_tape = site->entry == ENTRY_REVERSE || site->entry == ENTRY_FWDSPLIT;
    FOR_EACH (EnzymeSite *const, other, expansion->uses->sites)
        if (function_list_contains(reached, (*other)->function) ||
            function_list_contains(reached, (*other)->product) ||
            (takes_tape && (*other)->entry == ENTRY_AUGMENTFWD && shares_target(site, *other)))
            build_in_order(expansion, *other);
}

static bool has_error_at(const Diagnostic *diagnostic, const EnzymeSite *site) {
    for (; diagnostic; diagnostic = diagnostic->next) {
        Location at = diagnostic->location;
        FOR_EACH (const SiteArgument, argument, site->arguments)
            if (at.file == argument->location.file && at.line == argument->location.line)
                return true;
        if (at.file == site->location.file && at.line == site->location.line)
            return true;
    }
    return false;
}

static void build_in_order(Expansion *expansion, const EnzymeSite *site) {
    Context *context = expansion->context;
    if (!pointer_set_add(context, &expansion->started, site))
        return;
    Refusal *circular = NEW(context, Refusal);
    *circular = (Refusal){.location = site->location,
                          .message = "this call is part of the function that it transforms"};
    site->function->refusal = circular;
    build_what_is_needed(expansion, site);
    const Diagnostic *before = context->last_diagnostic;
    if (context_try(context, finish_site, &(Building){expansion, site}))
        return;
    if (!context->out_of_memory &&
        !has_error_at(before ? before->next : context->first_diagnostic, site))
        report(context, SEVERITY_NOTE, site->location, "for this call to %s",
               entry_names[site->entry]);
    context_unwind(context);
}

// A site that has no body yet leads to its targets.
static FunctionList reached_through_sites(const Expansion *expansion, const EnzymeSite *site) {
    FunctionList reached = reached_by(expansion, site);
    PointerSet *followed = NULL;
    for (int i = 0; i < reached.count; i++)
        FOR_EACH (EnzymeSite *const, other, expansion->uses->sites) {
            if (reached.items[i] != (*other)->function ||
                !pointer_set_add(expansion->context, &followed, *other))
                continue;
            FunctionList more = reached_by(expansion, *other);
            FOR_EACH (Function *const, function, more)
                PUSH(expansion->context, reached, *function);
        }
    return reached;
}

// How many derivatives are taken within each other, at most, from this site inward. A circle is
// refused later.
static int order_from(const Expansion *expansion, const EnzymeSite *site) {
    static const MemoTable orders = {sizeof(int)};
    int *known = side_record(expansion->module, &orders, site), inner = 0; // One more than it.
    if (*known)
        return *known - 1;
    *known = 1;
    FunctionList reached = reached_by(expansion, site);
    FOR_EACH (EnzymeSite *const, other, expansion->uses->sites)
        if (function_list_contains(reached, (*other)->function) &&
            order_from(expansion, *other) > inner)
            inner = order_from(expansion, *other);
    *known += inner + (site->entry <= ENTRY_FWDSPLIT);
    return *known - 1;
}

// Of the sites that reach a function, or of all if that is null.
static ImplicitNeeds needs_of_sites(const Expansion *expansion, const Function *within) {
    ImplicitNeeds needs = {0};
    FOR_EACH (EnzymeSite *const, site, expansion->uses->sites) {
        if (within && !function_list_contains(reached_through_sites(expansion, *site), within))
            continue;
        Entry entry = (*site)->entry;
        int order = order_from(expansion, *site);
        needs.order = order > needs.order ? order : needs.order;
        needs.takes_tangents |= entry == ENTRY_FWDDIFF || entry == ENTRY_FWDSPLIT;
        needs.takes_adjoints |= entry <= ENTRY_FWDSPLIT && entry != ENTRY_FWDDIFF;
    }
    return needs;
}

static void build_sites(Compilation *compilation, const EnzymeUses *uses) {
    Context *context = compilation->context;
    Logic *logic = compilation->logic;
    Expansion expansion = {.logic = logic,
                           .module = logic->module,
                           .context = context,
                           .request = compilation->request,
                           .uses = uses,
                           .compilation = compilation};
    logic->module->has_markers = true;
    prepare_text_for_sites(compilation->embedding, uses->sites);
    FOR_EACH (EnzymeSite *const, site, uses->sites) {
        logic->keeps_unprepared |= makes_function((*site)->entry);
        FunctionList reached = reached_by(&expansion, *site);
        FOR_EACH (Function *const, function, reached)
            pointer_set_add(context, &expansion.nested, *function);
    }
    register_rules(&expansion);
    ImplicitNeeds needs = needs_of_sites(&expansion, NULL);
    FOR_EACH (EnzymeSite *const, site, uses->sites)
        if ((*site)->entry == ENTRY_FIXED_POINT || (*site)->entry == ENTRY_SET_FIXED_POINT)
            *fixed_point_needs(logic->module, *site) =
                needs_of_sites(&expansion, (*site)->function);
    add_implicit_stand_ins(logic, needs);
    FOR_EACH (EnzymeSite *const, site, uses->sites) {
        build_in_order(&expansion, *site);
        PUSH(context, compilation->generated, (*site)->function);
    }
    define_linearizations(compilation, needs);
}

Output expand_sites(Compilation *compilation) {
    const EnzymeUses *uses = compilation->directives.enzyme;
    FOR_EACH (Function *const, target, compilation->entries)
        check_identities(compilation, *target);
    build_sites(compilation, uses);
    FOR_EACH (Function *const, function, compilation->generated)
        check_private_uses(compilation, *function);
    context_stop_if_failing(compilation->context);
    finish_for_cpu(compilation);
    const EmbeddedSource *source = join_sources(compilation->embedding);
    FunctionList called =
        rewrite_sites(compilation->embedding, uses->sites,
                      emit_prototypes(compilation->module, source, compilation->generated));
    return write_c(compilation, source, called);
}
