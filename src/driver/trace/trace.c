// trace.c: wraps the traced variants of a model in the signatures that users call.
#include "driver/driver.h"

#include "driver/modes/wrapper.h"
#include "driver/trace/survey.h"
#include "opt/passes.h"
#include "transform/trace/sites.h"
#include "transform/trace/store.h"
#include "transform/trace/variant.h"

#include <string.h>

typedef struct {
    Logic *logic;
    Module *module;
    const AdcRequest *request;
    const TraceStore *store;
    Function *model;
    StringList scratch;
    StringList addresses; // Those that --wrt names.
} Tracing;

void validate_trace(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    if (request->freestanding)
        fail(context, nowhere, "traces are kept on the heap, which --freestanding has not");
    if (request->target > ADC_TARGET_C)
        fail(context, nowhere, "traces are kept on the heap, which a GPU has not");
    if (!request->with_gradient && !request->is_flat &&
        (request->inputs.count || request->outputs.count || request->checkpoints.count))
        fail(context, nowhere, "with 'trace', --wrt, --out and --checkpoint need --grad or --flat");
}

// The store of <adc/trace.h>.
static TraceStore *header_store(Module *module) {
    static const char *const names[STORE_FUNCTION_COUNT] = {
        [STORE_BEGIN] = "adc_internal_begin",
        [STORE_ADD_ARGUMENT] = "adc_internal_add_argument",
        [STORE_ADD_CHOICE] = "adc_internal_add_choice",
        [STORE_ADD_OBSERVATION] = "adc_internal_add_observation",
        [STORE_ADD_RESULT] = "adc_internal_add_result",
        [STORE_ADD_CALL] = "adc_internal_add_call",
        [STORE_GET_CHOICE] = "adc_internal_get_choice",
        [STORE_GET_CALL] = "adc_internal_get_call",
        [STORE_CHOICE_GRADIENT] = "adc_internal_add_gradient",
        [STORE_COPY_ADDRESS] = "adc_internal_copy_text",
    };
    TraceStore *store = NEW(module->context, TraceStore);
    for (int i = 0; i < STORE_FUNCTION_COUNT; i++) {
        FOR_EACH (Function *const, function, module->functions)
            if (names[i] && strcmp((*function)->name, names[i]) == 0)
                store->functions[i] = *function;
        if (names[i] && !store->functions[i])
            fail(module->context, (Location){0},
                 "nothing to trace: no function uses ADC_SAMPLE or ADC_OBSERVE of <adc/trace.h>");
    }
    store->trace_type = store->functions[STORE_ADD_CALL]->signature->element;
    store->observations_type = store->functions[STORE_GET_CALL]->signature->element;
    seal_store(module, store);
    return store;
}

FunctionList choose_models(Compilation *compilation) {
    compilation->state = header_store(compilation->module);
    return choose_entries(compilation);
}

// ---- Parts of every wrapper ----

static const char *traced_name(const Tracing *tracing, const char *suffix) {
    const char *stem = tracing->request->name ? tracing->request->name : tracing->model->name;
    const char *name = format(tracing->module->context, "%s_%s", stem, suffix);
    check_name_is_free(tracing->module, tracing->model, name);
    return name;
}

// Gives the model's IR arguments. A buffer for a result that the draft does not give is a variable.
static ValueList add_model_parameters(const Tracing *tracing, Draft *draft) {
    Context *context = tracing->module->context;
    const Type *signature = tracing->model->signature;
    ValueList arguments = {0};
    if (is_aggregate(signature->element))
        PUSH(context, arguments,
             draft->result_buffer ? draft->result_buffer
                                  : ir_variable(&draft->b, signature->element->plain, "unused"));
    FOR_EACH (const Type *const, type, signature->parameters) {
        const char *name = tracing->model->body->arguments.items[arguments.count]->name;
        PUSH(context, arguments, draft_parameter(draft, *type, name));
    }
    return arguments;
}

static void add_extra(Draft *draft, const TraceKey *key, TraceExtra extra, Value **extras) {
    const Type *type = extra_type(draft->b.module, key, extra);
    if (type)
        extras[extra] = draft_parameter(draft, type, extra_name(extra));
}

// Adds the parameters that follow the model's, and returns the one for the log likelihood.
static Value *add_trace_parameters(Draft *draft, const TraceKey *key, Value **extras) {
    add_extra(draft, key, EXTRA_LOG_LIKELIHOOD, extras);
    add_extra(draft, key, EXTRA_OBSERVATIONS, extras);
    add_extra(draft, key, EXTRA_TRACE, extras);
    Value *given = extras[EXTRA_LOG_LIKELIHOOD];
    extras[EXTRA_LOG_LIKELIHOOD] = new_sum(&draft->b, "total");
    return given;
}

static void store_unless_null(Builder *b, Value *pointer, Value *variable) {
    Op *branch = ir_if(b, ir_compare_with_zero(b, OP_NE, pointer));
    Builder wanted = builder_within(b, branch->regions[0]);
    ir_store(&wanted, pointer, ir_load(&wanted, variable));
}

static Function *prepared(const Tracing *tracing, Function *function) {
    logic_prepared(tracing->logic, function);
    drop_unused_addresses(tracing->module->context, function);
    prepare_function(tracing->module, function, tracing->logic->level);
    return function;
}

static Function *exported(const Tracing *tracing, Function *function, const char *comment) {
    function->linkage = LINKAGE_EXPORTED;
    function->origin = ORIGIN_GENERATED;
    function->comment = comment;
    simplify_function(tracing->module, prepared(tracing, function), tracing->logic->level);
    return function;
}

// ---- Likelihood, trace and condition ----

static const char *describe_run(Context *context, const TraceKey *key, const char *purpose) {
    Text text = {.context = context};
    text_format(&text, "Does what %s does, and %s.", key->function->name, purpose);
    text_append(&text, "\n  log_likelihood: gets the sum of the scores, unless it is null.");
    if (key->mode == TRACE_CONDITION)
        text_append(&text, "\n  observations: the choices to take instead of drawing, or null.");
    if (key->store)
        text_append(&text, "\n  trace: an empty trace to record the run in, or null.");
    return text_string(&text);
}

static Function *build_run(const Tracing *tracing, TraceKey key, const char *suffix,
                           const char *purpose) {
    Module *module = tracing->module;
    key.function = tracing->model;
    Draft draft = draft_new(module, key.function->signature->element, key.function->location);
    ValueList arguments = add_model_parameters(tracing, &draft);
    Value *extras[EXTRA_COUNT] = {0};
    Value *wanted = add_trace_parameters(&draft, &key, extras);
    const Op *call = ir_call(&draft.b, logic_trace(tracing->logic, key),
                             with_extras(module, &key, arguments, extras));
    store_unless_null(&draft.b, wanted, extras[EXTRA_LOG_LIKELIHOOD]);
    Function *function =
        draft_finish(&draft, traced_name(tracing, suffix), LINKAGE_INTERNAL, call_result(call));
    return exported(tracing, function, describe_run(module->context, &key, purpose));
}

// ---- Gradients ----

// The derivative of a function that takes the model's parameters first, with those filled in.
static Derivative derivative_by_arguments(const Tracing *tracing, Function *function,
                                          bool are_inputs_named) {
    Derivative model = describe_inputs(tracing->module, tracing->request, tracing->model,
                                       tracing->scratch, are_inputs_named);
    model.width = 1;
    Derivative derivative = derivative_of(&model, function, NULL);
    derivative.direction = DIRECTION_REVERSE;
    derivative.globals = with_global_shadows(tracing->module, &model)->globals;
    FOR_EACH (const Primal, parameter, model.parameters)
        add_parameter_like(tracing->module->context, &derivative, *parameter);
    return derivative;
}

static Function *build_condition_gradient(const Tracing *tracing) {
    Module *module = tracing->module;
    Context *context = module->context;
    bool are_inputs_named = tracing->request->inputs.count > 0;
    TraceKey key = {.function = tracing->model,
                    .mode = TRACE_CONDITION,
                    .store = tracing->store,
                    .is_differentiated = true,
                    .are_all_active = !are_inputs_named,
                    .active = tracing->addresses};
    Derivative derivative =
        derivative_by_arguments(tracing, logic_trace(tracing->logic, key), are_inputs_named);
    derivative.name = format(context, "%s_grad", derivative.function->name);
    Derivative shown = derivative; // What the caller sees of it: the model's parameters.
    shown.linkage = LINKAGE_EXPORTED;
    Signature signature = signature_of(module, &shown, PASS_WHOLE);
    Draft draft = draft_from(module, &signature, key.function->location);
    Builder *b = &draft.b;
    ValueList arguments = {0};
    FOR_EACH (Value *const, argument, b->region->arguments)
        PUSH(context, arguments, *argument);
    Value *extras[EXTRA_COUNT] = {0}, *shadows[EXTRA_COUNT] = {0};
    Value *wanted = add_trace_parameters(&draft, &key, extras);
    const Type *real = ir_type(b, TYPE_DOUBLE);
    shadows[EXTRA_LOG_LIKELIHOOD] = ir_variable_with(b, real, ir_real(module, real, 1), "d_total");
    extras[EXTRA_PROBES] = new_probe_list(b, key.store, "probes");
    shadows[EXTRA_PROBES] = new_probe_list(b, key.store, "d_probes");
    for (TraceExtra extra = 0; extra < EXTRA_COUNT; extra++) {
        if (!extras[extra])
            continue;
        Role role = shadows[extra] ? ROLE_SHADOWED : ROLE_CONSTANT;
        add_parameter_like(context, &derivative, (Primal){.role = role, .is_added = true});
        PUSH(context, arguments, extras[extra]);
        if (shadows[extra])
            PUSH(context, arguments, shadows[extra]);
    }
    Op *call = ir_call(b, build_combined(tracing->logic, &derivative), arguments);
    report_probes(b, (StoreAccess){key.store, NULL}, extras[EXTRA_PROBES], shadows[EXTRA_PROBES]);
    store_unless_null(b, wanted, extras[EXTRA_LOG_LIKELIHOOD]);
    Function *function = draft_finish(&draft, traced_name(tracing, "condition_grad"),
                                      LINKAGE_EXPORTED, call_result(call));
    absorb_call(tracing->logic, function, call);
    function->comment =
        format(context, "%s%s",
               describe_run(context, &key,
                            "computes the gradient of its log likelihood. The trace gets the "
                            "derivatives by the choices"),
               shadow_comment(module, &shown));
    return function;
}

// ---- The flat entries ----

static Function *draft_log_density(const Tracing *tracing, const char *name) {
    Module *module = tracing->module;
    TraceKey key = {.function = tracing->model, .mode = TRACE_FLAT};
    Draft draft = draft_new(module, type_basic(module->types, TYPE_DOUBLE), key.function->location);
    ValueList arguments = add_model_parameters(tracing, &draft);
    Value *extras[EXTRA_COUNT] = {0};
    add_extra(&draft, &key, EXTRA_LATENTS, extras);
    extras[EXTRA_LOG_LIKELIHOOD] = new_sum(&draft.b, "total");
    Value *start = ir_size(module, 0);
    extras[EXTRA_POSITION] = ir_variable_with(&draft.b, start->type, start, "position");
    Op *call = ir_call(&draft.b, logic_trace(tracing->logic, key),
                       with_extras(module, &key, arguments, extras));
    Function *function = draft_finish(&draft, name, LINKAGE_INTERNAL,
                                      ir_load(&draft.b, extras[EXTRA_LOG_LIKELIHOOD]));
    function->origin = ORIGIN_REWRITTEN;
    inherit_sizes(module, function, tracing->model);
    inline_call(module, call);
    prepared(tracing, function);
    if (tracing->logic->level == OPTIMIZE_TUNED)
        reload_latents(module, function, extras[EXTRA_LATENTS]);
    return function;
}

static Function *build_log_density(const Tracing *tracing) {
    const char *comment = format(tracing->module->context,
                                 "Gives the log likelihood of %s, which draws nothing.\n"
                                 "  latents: its choices, as adc_trace_latents lists them for a "
                                 "trace with these arguments.",
                                 tracing->model->name);
    return exported(tracing, draft_log_density(tracing, traced_name(tracing, "log_density")),
                    comment);
}

static Function *build_log_density_gradient(const Tracing *tracing, const char *density_name) {
    Function *density = prepared(tracing, draft_log_density(tracing, density_name));
    Derivative derivative = derivative_by_arguments(tracing, density, true);
    add_parameter_like(tracing->module->context, &derivative,
                       (Primal){.role = ROLE_SHADOWED, .is_input = true, .is_added = true});
    derivative.name = traced_name(tracing, "log_density_grad");
    derivative.linkage = LINKAGE_EXPORTED;
    derivative.result = RESULT_SEEDED_WITH_ONE;
    return build_combined(tracing->logic, &derivative);
}

// ---- The whole ----

static void check_model(const Module *module, const Function *model) {
    Context *context = module->context;
    if (!has_model(module, model))
        fail(context, model->location, "'%s' reaches neither ADC_SAMPLE nor ADC_OBSERVE",
             model->name);
    if (model->signature->is_variadic && model->signature->parameters.count)
        fail(context, model->location,
             "'%s' takes variable arguments; trace a function that calls it", model->name);
}

FunctionList generate_traced(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    const TraceStore *store = compilation->state;
    Logic *logic = compilation->logic;
    Function *model = compilation->entry;
    Tracing tracing = {logic, logic->module, request,
                       store, model,         .scratch = scratch_parameters(compilation)};
    Module *module = logic->module;
    Context *context = module->context;
    check_model(logic->module, model);
    SiteList sites = survey_model(module, model);
    tracing.addresses = chosen_addresses(module, model, sites, request->inputs);
    FunctionList functions = {0};
    PUSH(context, functions,
         build_run(&tracing, (TraceKey){0}, "likelihood", "scores its choices"));
    PUSH(context, functions,
         build_run(&tracing, (TraceKey){.store = store}, "trace", "records its choices"));
    PUSH(context, functions,
         build_run(&tracing, (TraceKey){.mode = TRACE_CONDITION, .store = store}, "condition",
                   "records its choices, of which some are given"));
    if (request->with_gradient)
        PUSH(context, functions, build_condition_gradient(&tracing));
    if (request->is_flat) {
        require_continuous(context, sites);
        require_fixed_choices(logic, model, store);
        PUSH(context, functions, build_log_density(&tracing));
        const char *name = LAST(functions)->name;
        PUSH(context, functions, build_log_density_gradient(&tracing, name));
    }
    return functions;
}
