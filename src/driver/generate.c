// generate.c: makes the functions that a request asks for, one entry at a time.
#include "driver/compilation.h"

#include "driver/batch.h"
#include "driver/derivatives.h"
#include "driver/directives.h"
#include "driver/entries.h"
#include "driver/kernels.h"
#include "driver/names.h"
#include "driver/private.h"
#include "driver/targets.h"
#include "driver/trace/trace.h"
#include "driver/truncate.h"
#include "enzyme/expand.h"
#include "gpu/derive/kernel.h"
#include "ir/clone.h"
#include "ir/verify.h"

// An entry that the default rule chose, and why nothing came of it.
typedef struct {
    const Function *entry;
    Diagnostic *first, *last;
} Failure;

typedef ARRAY(Failure) FailureList;

void start_logic(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    OptimizationLevel level = request->is_plain ? OPTIMIZE_PLAIN : OPTIMIZE_TUNED;
    compilation->logic = logic_new(compilation->module, level, request->explain);
    compilation->logic->keeps_unprepared = request->formats.count || request->reports_precision;
    compilation->logic->kernels = &kernel_steps;
    compilation->device = device_for(compilation->logic, request);
}

static const char *exported_name(const Compilation *compilation, AdcCommand command) {
    const char *name = compilation->request->name;
    if (!name)
        name = format(compilation->context, "%s_%s", compilation->entry->name,
                      adc_command_name(command));
    check_name_is_free(compilation->module, compilation->entry, name);
    return name;
}

static FunctionList derive(const Compilation *compilation, const AdcRequest *request,
                           const char *name) {
    Function *entry = compilation->entry;
    StringList scratch =
        scratch_parameters(compilation->module, request, entry, compilation->directives.bindings);
    if (request->command == ADC_COMMAND_CHECK)
        return add_problem(compilation->plan, compilation->logic, entry, scratch);
    Derivative derivative = describe_derivative(compilation->module, request, entry, scratch);
    derivative.name = name;
    return build_derivative(compilation->logic, request, &derivative);
}

static FunctionList generate_derivatives(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    AdcCommand command = request->command == ADC_COMMAND_IR ? ADC_COMMAND_GRAD : request->command;
    return derive(compilation, request,
                  compilation->plan ? NULL : exported_name(compilation, command));
}

static Function *generate_lowered(const Compilation *compilation) {
    Module *module = compilation->module;
    Function *entry = compilation->entry;
    const char *name = exported_name(compilation, ADC_COMMAND_LOWER);
    Function *lowered = clone_function(module, logic_prepared(compilation->logic, entry), name);
    lowered->linkage = LINKAGE_EXPORTED;
    lowered->signature = entry->signature;
    lowered->origin = ORIGIN_GENERATED;
    lowered->comment = format(module->context, "Does what %s does.", entry->name);
    return lowered;
}

static Function *generate_batch(const Compilation *compilation, Strides *strides) {
    const AdcRequest *request = compilation->request;
    Function *function = compilation->entry;
    if (request->with_gradient) {
        AdcRequest gradient = *request;
        gradient.command = ADC_COMMAND_GRAD;
        gradient.width = 0;
        const char *name = format(compilation->context, "%s_grad", function->name);
        function = derive(compilation, &gradient, name).items[0];
        function->linkage = LINKAGE_INTERNAL;
        if (compilation->entry_count == 1)
            require_parameters(compilation->context, function, "--uniform", request->uniform);
    } else {
        logic_prepared(compilation->logic, function);
    }
    const char *name =
        request->name ? request->name : format(compilation->context, "%s_batch", function->name);
    check_name_is_free(compilation->module, compilation->entry, name);
    BatchRequest batch = {function, name,
                          parameters_among(compilation->context, function, request->uniform),
                          request->width, request->parallel};
    return compilation->device ? build_batch_kernel(compilation->device, &batch, strides)
                               : build_batch(compilation->logic, &batch);
}

static FunctionList generate_traced(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    Function *model = compilation->entry;
    return build_traced(
        compilation->logic, request, compilation->store, model,
        scratch_parameters(compilation->module, request, model, compilation->directives.bindings));
}

static Function *generate_one(const Compilation *compilation, Strides *strides) {
    const AdcRequest *request = compilation->request;
    if (request->command == ADC_COMMAND_BATCH)
        return generate_batch(compilation, strides);
    if (request->command == ADC_COMMAND_LOWER)
        return generate_lowered(compilation);
    if (request->stage == ADC_STAGE_PARSED)
        return compilation->entry;
    return logic_prepared(compilation->logic, compilation->entry);
}

static bool runs_beside_source(const Compilation *compilation) {
    AdcCommand command = compilation->request->command;
    return command != ADC_COMMAND_LOWER && command != ADC_COMMAND_IR && !compilation->device;
}

static void check_generated(const Compilation *compilation, Function *function) {
    if (compilation->embedding)
        share_private_data(compilation->embedding, function);
    else if (runs_beside_source(compilation))
        check_private_data(compilation->module, function);
    if (compilation->request->command != ADC_COMMAND_IR)
        check_private_code(compilation->module, function);
    if (compilation->context->verify_passes)
        ir_verify(compilation->module, function, "the driver");
}

static void add_generated(void *state) {
    Compilation *compilation = state;
    require_body(compilation->context, compilation->entry);
    check_kernel_request(compilation->module, compilation->request, compilation->entry);
    if (runs_beside_source(compilation))
        check_identities(compilation->module, compilation->identities, compilation->entry,
                         compilation->embedding);
    FunctionList functions = {0};
    Strides strides = {0};
    if (asks_for_derivative(compilation->request) && !compilation->request->with_gradient)
        functions = generate_derivatives(compilation);
    else if (compilation->store)
        functions = generate_traced(compilation);
    else if (compilation->request->command == ADC_COMMAND_TRUNCATE)
        functions = build_truncated(compilation->logic, compilation->request, compilation->entry,
                                    exported_name(compilation, ADC_COMMAND_TRUNCATE));
    else
        PUSH(compilation->context, functions, generate_one(compilation, &strides));
    bool is_batch = compilation->request->command == ADC_COMMAND_BATCH;
    FOR_EACH (Function *, function, functions)
        if (compilation->device)
            *function =
                lower_for_device(compilation->device, *function, is_batch ? &strides : NULL);
        else
            check_generated(compilation, *function);
    FOR_EACH (Function *const, function, functions)
        PUSH(compilation->context, compilation->generated, *function);
    if (compilation->plan)
        accept_problem(compilation->plan);
}

static void attempt(Compilation *compilation, FailureList *failures) {
    Context *context = compilation->context;
    const Diagnostic *before = context->last_diagnostic;
    if (context_try(context, add_generated, compilation))
        return;
    if (context->out_of_memory || compilation->request->functions.count)
        context_unwind(context);
    Diagnostic *first = before ? before->next : context->first_diagnostic;
    PUSH(context, *failures, ((Failure){compilation->entry, first, context->last_diagnostic}));
    logic_clear(compilation->logic); // The caches may hold functions that were left half built.
}

static void reduce_to_warning(Context *context, const Failure *failure) {
    for (Diagnostic *next = failure->first; next != failure->last->next; next = next->next) {
        if (next->severity != SEVERITY_ERROR)
            continue;
        next->severity = SEVERITY_WARNING;
        next->message = format(context, "skipping '%s': %s", failure->entry->name, next->message);
    }
}

void generate_all(Compilation *compilation, FunctionList entries) {
    Context *context = compilation->context;
    FailureList failures = {0};
    compilation->entry_count = entries.count;
    start_logic(compilation);
    FOR_EACH (Function *, entry, entries) {
        compilation->entry = *entry;
        attempt(compilation, &failures);
    }
    if (compilation->generated.count == 0)
        fail(context, (Location){0}, "nothing was generated; the candidates were %s",
             list_function_names(context, entries));
    FOR_EACH (Failure, failure, failures)
        reduce_to_warning(context, failure);
}

void generate_sites(Compilation *compilation) {
    start_logic(compilation);
    FunctionList targets = site_targets(compilation->context, compilation->directives.enzyme);
    FOR_EACH (Function *const, target, targets)
        check_identities(compilation->module, compilation->identities, *target,
                         compilation->embedding);
    compilation->generated = expand_sites(compilation->logic, compilation->request,
                                          compilation->directives.enzyme, compilation->embedding);
    FOR_EACH (Function *const, function, compilation->generated)
        check_generated(compilation, *function);
}
