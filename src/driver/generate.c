// generate.c: makes the functions that a request asks for, one entry at a time.
#include "driver/driver.h"

#include "driver/ranks.h"
#include "gpu/derive/kernel.h"
#include "ir/clone.h"

FunctionList one_function(Context *context, Function *function) {
    FunctionList functions = {0};
    PUSH(context, functions, function);
    return functions;
}

// ---- Derivatives ----

static FunctionList build_passes(Logic *logic, const AdcRequest *request,
                                 const Derivative *derivative) {
    static const char *const suffixes[] = {"forward", "reverse", "tangent", "free"};
    Context *context = logic->module->context;
    for (int i = 0; i < COUNT_OF(suffixes); i++)
        check_name_is_free(logic->module, derivative->function,
                           format(context, "%s_%s", derivative->name, suffixes[i]));
    Split split = build_split(logic, derivative);
    account_for_ranks(logic->module, request, split.second_pass);
    FunctionList passes = one_function(context, split.first_pass);
    PUSH(context, passes, split.second_pass);
    PUSH(context, passes, split.release);
    return passes;
}

typedef Function *BuildForm(Logic *logic, const Derivative *derivative);

static FunctionList build_derivative(Logic *logic, const AdcRequest *request,
                                     const Derivative *derivative) {
    static BuildForm *const builders[] = {[FORM_COMBINED] = build_combined,
                                          [FORM_HVP] = build_hvp,
                                          [FORM_JACOBIAN] = build_jacobian,
                                          [FORM_HESSIAN] = build_hessian};
    if (derivative->form == FORM_SPLIT)
        return build_passes(logic, request, derivative);
    Function *built = builders[derivative->form](logic, derivative);
    account_for_ranks(logic->module, request, built);
    if (is_kernel(derivative->function))
        finish_kernel(logic, derivative->function, built);
    return one_function(logic->module->context, built);
}

FunctionList derive_entry(const Compilation *compilation, const AdcRequest *request,
                          const char *name) {
    Derivative derivative = describe_derivative(compilation->module, request, compilation->entry,
                                                scratch_parameters(compilation));
    derivative.name = name;
    return build_derivative(compilation->logic, request, &derivative);
}

FunctionList generate_derivative(Compilation *compilation) {
    const char *suffix = command_of(compilation->request)->name;
    return derive_entry(compilation, compilation->request,
                        exported_name(compilation, compilation->entry->name, suffix));
}

// ---- The function itself ----

FunctionList generate_lowered(Compilation *compilation) {
    Module *module = compilation->module;
    Function *entry = compilation->entry;
    const char *name = exported_name(compilation, entry->name, "lower");
    Function *lowered = clone_function(module, logic_prepared(compilation->logic, entry), name);
    lowered->linkage = LINKAGE_EXPORTED;
    lowered->signature = entry->signature;
    lowered->origin = ORIGIN_GENERATED;
    lowered->comment = format(module->context, "Does what %s does.", entry->name);
    return one_function(module->context, lowered);
}

FunctionList generate_stage(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    Function *entry = compilation->entry;
    if (request->stage == ADC_STAGE_GRAD)
        return derive_entry(compilation, request, exported_name(compilation, entry->name, "grad"));
    return one_function(compilation->context, request->stage == ADC_STAGE_PARSED
                                                  ? entry
                                                  : logic_prepared(compilation->logic, entry));
}

// ---- Each entry ----

// An entry that the default rule chose, and why nothing came of it.
typedef struct {
    const Function *entry;
    Diagnostic *first, *last;
} Failure;

typedef ARRAY(Failure) FailureList;

static void add_generated(void *state) {
    Compilation *compilation = state;
    enter_stage(compilation->context, "generating code for '%s'", compilation->entry->name);
    require_body(compilation->context, compilation->entry);
    check_kernel_request(compilation->module, compilation->request, compilation->entry);
    if (runs_beside_source(compilation))
        check_identities(compilation, compilation->entry);
    FunctionList functions = command_of(compilation->request)->generate(compilation);
    FOR_EACH (Function *, function, functions)
        if (compilation->device)
            *function = lower_for_device(compilation->device, *function, compilation->strides);
        else
            check_private_uses(compilation, *function);
    FOR_EACH (Function *const, function, functions)
        PUSH(compilation->context, compilation->generated, *function);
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

void generate_each(Compilation *compilation) {
    Context *context = compilation->context;
    FailureList failures = {0};
    FOR_EACH (Function *, entry, compilation->entries) {
        compilation->entry = *entry;
        attempt(compilation, &failures);
    }
    if (compilation->generated.count == 0)
        fail(context, (Location){0}, "nothing was generated; the candidates were %s",
             list_function_names(context, compilation->entries));
    FOR_EACH (Failure, failure, failures)
        reduce_to_warnings(context, failure->first, failure->last->next,
                           format(context, "skipping '%s'", failure->entry->name));
}
