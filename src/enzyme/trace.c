// trace.c: the entries with which a model makes choices, and those that run a model.
#include "enzyme/expansion.h"
#include "transform/trace/sites.h"
#include "transform/trace/store.h"
#include "transform/trace/variant.h"

// ---- Choices ----

static Function *take_function(Adapter *adapter, const char *what) {
    const SiteArgument *argument = take_argument(adapter, what);
    if (argument->functions.count != 1)
        fail(adapter->context, argument->location, "%s is not a known function", what);
    return argument->functions.items[0];
}

// Gives the arguments for the first `count` parameters, after any that are there.
static void take_parameters(Adapter *adapter, Function *function, int count, ValueList *arguments) {
    adapter->target = function;
    for (int i = 0; i < count; i++)
        PUSH(adapter->context, *arguments, take_parameter(adapter, i));
    finish_arguments(adapter);
}

static Value *take_address(Adapter *adapter) {
    const Type *text = type_pointer(adapter->b.module->types, ir_type(&adapter->b, TYPE_CHAR));
    return take_value(adapter, text, "the address");
}

static const Op *add_choice(Adapter *adapter, TraceSite site, ValueList arguments) {
    site.call = build_site(&adapter->b, site, arguments);
    check_site(adapter->context, &site);
    return site.call;
}

void adapt_sample(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, 0);
    Function *sampler = take_function(adapter, "the sampler");
    TraceSite site = {.kind = SITE_SAMPLE, .function = ir_function_address(b->module, sampler)};
    site.density = ir_function_address(b->module, take_function(adapter, "the density"));
    site.address = take_address(adapter);
    const Type *type = sampler->signature->element->plain;
    Value *choice = type->kind == TYPE_VOID ? NULL : ir_variable(b, type, "choice");
    ValueList arguments = {0};
    if (is_aggregate(type))
        PUSH(adapter->context, arguments, choice);
    take_parameters(adapter, sampler, sampler->signature->parameters.count, &arguments);
    const Op *call = add_choice(adapter, site, arguments);
    if (call->results.count)
        ir_store(b, choice, op_result(call));
    give_result(adapter, choice);
}

void adapt_observe(Adapter *adapter) {
    Builder *b = &adapter->b;
    sort_arguments(adapter, 0);
    const SiteArgument *observed = take_argument(adapter, "the value");
    Function *density = take_function(adapter, "the density");
    TypeList parameters = density->signature->parameters;
    if (!parameters.count || !is_float(density->signature->element))
        fail(adapter->context, adapter->site->location,
             "the density '%s' must be declared as 'double f(parameters..., value)'",
             density->name);
    TraceSite site = {.kind = SITE_OBSERVE, .address = take_address(adapter)};
    site.function = site.density = ir_function_address(b->module, density);
    ValueList arguments = {0};
    take_parameters(adapter, density, parameters.count - 1, &arguments);
    PUSH(adapter->context, arguments,
         argument_as(adapter, observed, LAST(parameters), "the value"));
    give_result(adapter, ir_variable_with(b, LAST(parameters), LAST(arguments), "observed"));
    add_choice(adapter, site, arguments);
}

// ---- Running a model ----

static MarkerSet markers_of(Entry entry) {
    MarkerSet markers = (DERIVATIVE_MARKERS & ~MARKER_BIT(WIDTH)) | MARKER_BIT(PRIMAL_RETURN) |
                        MARKER_BIT(LIKELIHOOD) | MARKER_BIT(DUPLIKELIHOOD) | MARKER_BIT(INTERFACE) |
                        MARKER_BIT(ACTIVE_RAND_VAR);
    if (entry != ENTRY_LIKELIHOOD)
        markers |= MARKER_BIT(TRACE) | MARKER_BIT(DUPTRACE);
    return entry == ENTRY_CONDITION ? markers | MARKER_BIT(OBSERVATIONS) : markers;
}

static StringList active_addresses(const Adapter *adapter) {
    StringList addresses = {0};
    FOR_EACH (const SiteArgument, argument, adapter->site->arguments) {
        if (argument->marker != MARKER_ACTIVE_RAND_VAR)
            continue;
        if (!argument[1].string)
            fail(adapter->context, argument[1].location, "the address must be a constant string");
        PUSH(adapter->context, addresses, argument[1].string);
    }
    return addresses;
}

static TraceKey describe_key(const Adapter *adapter) {
    const SiteArgument *const *flags = adapter->flags;
    Entry entry = adapter->site->entry;
    TraceKey key = {.function = adapter->target,
                    .mode = entry == ENTRY_CONDITION ? TRACE_CONDITION : TRACE_DRAW,
                    .is_differentiated = flags[MARKER_DUPTRACE] || flags[MARKER_DUPLIKELIHOOD],
                    .are_all_active = !flags[MARKER_ACTIVE_RAND_VAR],
                    .active = active_addresses(adapter),
                    .freezes_other_scores = true};
    StoreNeeds needs = (flags[MARKER_INTERFACE] ? STORE_HAS_TABLE : 0) |
                       (entry == ENTRY_CONDITION ? STORE_IS_READ : 0) |
                       (key.is_differentiated ? STORE_TAKES_GRADIENTS : 0);
    key.store = entry == ENTRY_LIKELIHOOD ? NULL : interface_store(adapter, needs);
    return key;
}

// The one of two markers that the call has, or null.
static const SiteArgument *either_flag(const Adapter *adapter, Marker first, Marker second) {
    const SiteArgument *const *flags = adapter->flags;
    if (first != second && flags[first] && flags[second])
        fail(adapter->context, flags[second]->location, "'%s' and '%s' cannot both be given",
             marker_names[first], marker_names[second]);
    return flags[first] ? flags[first] : flags[second];
}

static Value *required_operand(Adapter *adapter, Marker first, Marker second, const Type *type) {
    const SiteArgument *flag = either_flag(adapter, first, second);
    if (!flag)
        fail(adapter->context, adapter->site->location, "%s needs '%s' and a value",
             entry_names[adapter->site->entry], marker_names[first]);
    return argument_as(adapter, flag + 1, type,
                       format(adapter->context, "what follows %s", marker_names[first]));
}

static Value *likelihood_operand(Adapter *adapter, const SiteArgument *operand, int otherwise) {
    Builder *b = &adapter->b;
    const Type *real = ir_type(b, TYPE_DOUBLE), *pointer = type_pointer(b->module->types, real);
    if (!operand)
        return ir_variable_with(b, real, ir_real(b->module, real, otherwise), NULL);
    return argument_as(adapter, operand, pointer, "the log likelihood");
}

// What the traced function takes beyond the model's arguments.
static Actual take_extra(Adapter *adapter, const TraceKey *key, TraceExtra extra) {
    static const Marker markers[EXTRA_COUNT][2] = {
        [EXTRA_CONTEXT] = {MARKER_INTERFACE, MARKER_INTERFACE},
        [EXTRA_OBSERVATIONS] = {MARKER_OBSERVATIONS, MARKER_OBSERVATIONS},
        [EXTRA_TRACE] = {MARKER_TRACE, MARKER_DUPTRACE}};
    Actual actual = {.type = extra_type(adapter->b.module, key, extra)->plain,
                     .name = extra_name(extra)};
    Value *shadow = NULL;
    if (extra == EXTRA_LOG_LIKELIHOOD) {
        const SiteArgument *flag = either_flag(adapter, MARKER_LIKELIHOOD, MARKER_DUPLIKELIHOOD);
        actual.primal = likelihood_operand(adapter, flag ? flag + 1 : NULL, 0);
        shadow =
            likelihood_operand(adapter, adapter->flags[MARKER_DUPLIKELIHOOD] ? flag + 2 : NULL, 1);
    } else if (extra == EXTRA_PROBES) {
        actual.primal = new_probe_list(&adapter->b, key->store, "probes");
        shadow = new_probe_list(&adapter->b, key->store, "d_probes");
    } else {
        actual.primal =
            required_operand(adapter, markers[extra][0], markers[extra][1], actual.type);
    }
    actual.role = shadow ? ROLE_SHADOWED : ROLE_CONSTANT;
    PUSH(adapter->context, actual.shadows, shadow);
    actual.shadows.count = shadow != NULL;
    return actual;
}

void adapt_trace(Adapter *adapter) {
    Expansion *expansion = adapter->expansion;
    sort_arguments(adapter, markers_of(adapter->site->entry));
    ActualList actuals = take_actuals(adapter, DIRECTION_REVERSE, 0);
    finish_arguments(adapter);
    TraceKey key = describe_key(adapter);
    Value *context = NULL;
    for (TraceExtra extra = 0; extra < EXTRA_COUNT; extra++) {
        if (extra_type(expansion->module, &key, extra))
            PUSH(adapter->context, actuals, take_extra(adapter, &key, extra));
        if (extra == EXTRA_CONTEXT && extra_type(expansion->module, &key, extra))
            context = LAST(actuals).primal;
    }
    withdraw_rules(expansion);
    adapter->target = logic_trace(expansion->logic, key);
    choose_rules(expansion, RULES_REVERSE);
    if (key.is_differentiated) {
        call_combined(adapter, actuals, DIRECTION_REVERSE);
        if (key.store)
            report_probes(&adapter->b, (StoreAccess){key.store, context}, LAST(actuals).primal,
                          LAST(actuals).shadows.items[0]);
        return;
    }
    ValueList arguments = {0};
    FOR_EACH (const Actual, actual, actuals)
        PUSH(adapter->context, arguments, actual->primal);
    give_result(adapter, call_into_variable(&adapter->b, adapter->target, arguments));
}
