// generate.c: makes the functions that a request asks for, one entry at a time.
#include "driver/driver.h"

#include "driver/implicit/implicit.h"
#include "driver/manifest/manifest.h"
#include "driver/ranks.h"
#include "driver/sparse/sparse.h"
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
    Split split = build_tested_split(logic, derivative);
    account_for_ranks(logic->module, request, split.second_pass);
    FunctionList passes = one_function(context, split.first_pass);
    PUSH(context, passes, split.second_pass);
    PUSH(context, passes, split.release);
    return passes;
}

static FunctionList build_sparse_matrix(Logic *logic, const Derivative *derivative) {
    for (int i = 0; i < COUNT_OF(sparse_suffixes); i++)
        check_name_is_free(
            logic->module, derivative->function,
            format(logic->module->context, "%s_%s", derivative->name, sparse_suffixes[i]));
    return build_sparse(logic, derivative);
}

typedef Function *BuildForm(Logic *logic, const Derivative *derivative);

FunctionList build_derivative(Logic *logic, const AdcRequest *request,
                              const Derivative *derivative) {
    static BuildForm *const builders[] = {[FORM_COMBINED] = build_tested,
                                          [FORM_HVP] = build_hvp,
                                          [FORM_JACOBIAN] = build_jacobian,
                                          [FORM_HESSIAN] = build_hessian};
    if (derivative->form == FORM_SPLIT)
        return build_passes(logic, request, derivative);
    if (is_sparse(derivative))
        return build_sparse_matrix(logic, derivative);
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
    derivative.index_type = compilation->directives.index_type;
    FunctionList functions = build_derivative(compilation->logic, request, &derivative);
    note_signatures(compilation->module, &derivative, functions);
    return functions;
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
    note_plain_signature(module, entry, lowered);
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

// What comes of one entry.
typedef struct {
    Compilation *compilation;
    Function *entry;
    FunctionList generated;
    PointerSet *exposed; // By the output for all the entries.
    bool has_failed;
    Diagnostic *first, *last; // Why it has.
} EntryResult;

typedef ARRAY(EntryResult) EntryResultList;

static void generate_functions(void *state) {
    EntryResult *result = state;
    Compilation *compilation = result->compilation;
    result->generated = command_of(compilation->request)->generate(compilation);
}

static void generate_entry(void *state) {
    EntryResult *result = state;
    Compilation *compilation = result->compilation;
    Context *context = compilation->context;
    compilation->entry = result->entry;
    choose_sizes_for_rules(compilation);
    compilation->logic->last_differentiated = (FunctionList){0};
    enter_stage(context, "generating code for '%s'", result->entry->name);
    require_body(context, result->entry);
    check_kernel_request(compilation->module, compilation->request, result->entry);
    if (runs_beside_source(compilation))
        check_identities(compilation, result->entry);
    if (!context_attempt(context, generate_functions, result)) {
        if (!compilation->device)
            forecast_private_uses(compilation);
        return;
    }
    FOR_EACH (Function *, function, result->generated)
        if (compilation->device)
            *function = lower_for_device(compilation->device, *function, compilation->strides);
        else
            check_private_uses(compilation, *function);
}

static void check_entry_runs(void *state) {
    const EntryResult *result = state;
    check_for_aborts(result->compilation->module, result->generated, result->exposed);
}

static void attempt(EntryResult *result, void (*step)(void *state)) {
    Context *context = result->compilation->context;
    const Diagnostic *before = context->last_diagnostic;
    if (context_try(context, step, result))
        return;
    if (context->out_of_memory)
        context_unwind(context);
    result->has_failed = true;
    result->first = before ? before->next : context->first_diagnostic;
    result->last = context->last_diagnostic;
    result->generated.count = 0;
    logic_clear(result->compilation->logic); // It may hold functions that were left half built.
}

static FunctionList all_generated(Context *context, EntryResultList results) {
    FunctionList functions = {0};
    FOR_EACH (const EntryResult, result, results)
        FOR_EACH (Function *const, function, result->generated)
            PUSH(context, functions, *function);
    return functions;
}

// One entry may store the address of a function that another goes on to call.
static void check_entries_run(const Compilation *compilation, EntryResultList results) {
    PointerSet *exposed =
        exposed_functions(compilation, all_generated(compilation->context, results));
    FOR_EACH (EntryResult, result, results) {
        result->exposed = exposed;
        attempt(result, check_entry_runs);
    }
}

// An entry that the user named must succeed. One that the default rule chose may be skipped.
static void settle_failures(const Compilation *compilation, EntryResultList results) {
    Context *context = compilation->context;
    bool are_named = compilation->request->functions.count > 0;
    if (compilation->generated.count == 0 && !are_named)
        fail(context, (Location){0}, "nothing was generated; the candidates were %s",
             list_function_names(context, compilation->entries));
    FOR_EACH (const EntryResult, result, results) {
        if (result->has_failed && are_named)
            context_unwind(context);
        if (result->has_failed)
            reduce_to_warnings(context, result->first, result->last->next,
                               format(context, "skipping '%s'", result->entry->name));
    }
}

void generate_each(Compilation *compilation) {
    Context *context = compilation->context;
    EntryResultList results = {0};
    ImplicitNeeds needs = requested_needs(compilation->request);
    add_implicit_stand_ins(compilation->logic, needs);
    define_linearizations(compilation, needs);
    FOR_EACH (Function *, entry, compilation->entries) {
        PUSH(context, results, ((EntryResult){compilation, .entry = *entry}));
        attempt(&LAST(results), generate_entry);
    }
    if (!command_of(compilation->request)->writes_no_code && !compilation->device)
        check_entries_run(compilation, results);
    compilation->generated = all_generated(context, results);
    settle_failures(compilation, results);
}
