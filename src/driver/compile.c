// compile.c: takes a request through the compiler: read, choose, generate, write.
#include "driver/compile.h"

#include "analysis/unwritten.h"
#include "driver/batch.h"
#include "driver/checkpoints.h"
#include "driver/conversions.h"
#include "driver/derivatives.h"
#include "driver/directives.h"
#include "driver/entries.h"
#include "driver/expand/expand.h"
#include "driver/freestanding/freestanding.h"
#include "driver/inputs.h"
#include "driver/kernels.h"
#include "driver/machine.h"
#include "driver/names.h"
#include "driver/private.h"
#include "driver/targets.h"
#include "driver/trace/trace.h"
#include "driver/truncate.h"
#include "emit/emit.h"
#include "ir/clone.h"
#include "ir/print.h"
#include "ir/verify.h"
#include "opt/legalize_lanes.h"
#include "opt/passes.h"
#include "support/hash.h"
#include "transform/lanes/vectorize.h"
#include "transform/threads/threads.h"
#include "transform/trace/models.h"

typedef struct {
    Context *context;
    const AdcRequest *request;
    SourceInputList inputs;
    Directives directives;
    Module *module;
    Embedding *embedding; // Null without --embed.
    Logic *logic;
    Device *device;  // Null unless the target is a GPU.
    Function *entry; // The one in hand.
    int entry_count;
    FunctionList generated;
    Plan *plan;              // Null unless the command is check.
    const TraceStore *store; // Null unless it is trace.
} Compilation;

// An entry that the default rule chose, and why nothing came of it.
typedef struct {
    const Function *entry;
    Diagnostic *first, *last;
} Failure;

typedef ARRAY(Failure) FailureList;

void check_request(Context *context, const AdcRequest *request) {
    const Location nowhere = {0};
    if ((unsigned)request->command >= ADC_COMMAND_COUNT ||
        (unsigned)request->stage >= ADC_STAGE_COUNT)
        fail(context, nowhere, "unknown command or stage");
    if (request->files.count == 0 && !request->build_directory && !request->converts_arrays)
        fail(context, nowhere, "no input files");
    if (request->name && !is_identifier(request->name))
        fail(context, nowhere, "--name '%s' is not a C identifier", request->name);
    for (int i = 1; request->name && i < request->functions.count; i++)
        if (strcmp(request->functions.items[i], request->functions.items[0]) != 0)
            fail(context, nowhere, "--name names one function, but -f asks for several");
    if (request->command == ADC_COMMAND_EXPAND &&
        (request->header_path || request->functions.count))
        fail(context, nowhere, "'expand' takes no functions, and writes no header");
    if (request->freestanding && request->split)
        fail(context, nowhere, "--split keeps its tape on the heap, which --freestanding has not");
    if (request->freestanding && request->parallel)
        fail(context, nowhere, "--parallel needs OpenMP and a heap, which --freestanding has not");
    check_derivative_options(context, request);
    check_checkpoints(context, request);
    check_batch_request(context, request);
    check_trace_request(context, request);
    check_truncate_request(context, request);
    check_target_request(context, request);
    parse_directives(context, request);
    parse_settings(context, request);
}

// ---- Reading ----

static Module *read_embedded(Compilation *compilation) {
    Context *context = compilation->context;
    compilation->embedding = read_for_embedding(context, compilation->inputs,
                                                &compilation->directives, library_names(context));
    return embedded_module(compilation->embedding);
}

static Module *read_files(Compilation *compilation) {
    Context *context = compilation->context;
    Module *module = compilation->request->embed || compilation->directives.enzyme
                         ? read_embedded(compilation)
                         : read_program(context, compilation->inputs, &compilation->directives);
    for (int i = 0; context->verify_passes && i < module->functions.count; i++)
        ir_verify(module, module->functions.items[i], "the frontend");
    return module;
}

// Output may carry a copy of static data that never changes. An input is taken to vary.
static void mark_unwritten_globals(Module *module, FunctionList entries, AdcStrings inputs) {
    GlobalList exposed = {0};
    FOR_EACH (Function *const, entry, entries) {
        GlobalList globals = globals_among(module, *entry, inputs);
        FOR_EACH (Global *const, global, globals)
            PUSH(module->context, exposed, *global);
    }
    GlobalList unwritten = find_unwritten_globals(module, exposed);
    FOR_EACH (Global *const, global, unwritten)
        (*global)->is_constant = true;
}

// ---- Generating ----

static void start_logic(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    OptimizationLevel level = request->is_plain ? OPTIMIZE_PLAIN : OPTIMIZE_TUNED;
    compilation->logic = logic_new(compilation->module, level, request->explain);
    compilation->logic->keeps_unprepared = request->formats.count || request->reports_precision;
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
        scratch_parameters(compilation->context, request, entry, compilation->directives.bindings);
    if (request->command == ADC_COMMAND_CHECK)
        return add_problem(compilation->plan, compilation->logic, entry, scratch);
    return generate_derivative(compilation->logic, request, entry, name, scratch);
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
        scratch_parameters(compilation->context, request, model, compilation->directives.bindings));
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

static void check_generated(const Compilation *compilation, Function *function) {
    if (compilation->embedding)
        share_private_data(compilation->embedding, function);
    else if (compilation->request->command != ADC_COMMAND_LOWER &&
             compilation->request->command != ADC_COMMAND_IR)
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

static void generate_all(Compilation *compilation, FunctionList entries) {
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

static void generate_sites(Compilation *compilation) {
    start_logic(compilation);
    compilation->generated = expand_sites(compilation->logic, compilation->request,
                                          compilation->directives.enzyme, compilation->embedding);
    FOR_EACH (Function *const, function, compilation->generated)
        check_generated(compilation, *function);
}

// ---- Writing ----

static const char *banner_for(const Compilation *compilation) {
    Text banner = {.context = compilation->context};
    text_format(&banner, BANNER_START "%s", adc_command_name(compilation->request->command));
    for (int i = 0; i < compilation->inputs.count; i++)
        text_format(&banner, "%s%s", i ? ", " : " from ",
                    base_name(compilation->inputs.items[i].path));
    text_append(&banner, ". Do not edit.");
    return text_string(&banner);
}

static FunctionList reached_by_output(const Compilation *compilation) {
    FunctionList functions = {0};
    PointerSet *listed = NULL;
    FOR_EACH (Function *, root, compilation->generated) {
        FunctionList reached = reachable_functions(compilation->module, *root);
        FOR_EACH (Function *, function, reached)
            if (pointer_set_add(compilation->context, &listed, *function))
                PUSH(compilation->context, functions, *function);
    }
    return functions;
}

// Nothing is differentiated from here on, so the user's own functions can be made fit to write.
static void finish_copies(const Compilation *compilation) {
    FunctionList functions = reached_by_output(compilation);
    FOR_EACH (Function *, item, functions) {
        Function *function = *item;
        if (!function->body || function->linkage == LINKAGE_EXTERNAL)
            continue;
        bool is_users = !function->comment || function->is_mpi_rule;
        if (is_users)
            logic_prepared(compilation->logic, function);
        if (remove_grafts(compilation->module, function) || is_users)
            simplify_function(compilation->module, function, compilation->logic->level);
    }
}

static void relax_functions(Module *module, FunctionList functions) {
    FOR_EACH (Function *, function, functions)
        if ((*function)->body)
            relax_arithmetic(module, *function);
}

static void finish_loops(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    FunctionList functions = reached_by_output(compilation);
    bool vectorizes = !request->is_plain && !compilation->module->is_portable &&
                      request->command != ADC_COMMAND_LOWER && !asks_for_precision(request) &&
                      (request->command != ADC_COMMAND_BATCH || request->with_gradient);
    if (request->fast_math)
        relax_functions(compilation->module, functions);
    if (compilation->module->has_threads)
        thread_loops(compilation->logic, functions, request->parallel);
    functions = reached_by_output(compilation);
    FOR_EACH (Function *, function, functions)
        if (vectorizes && (*function)->body && !is_huge(*function) &&
            (*function)->linkage != LINKAGE_EXTERNAL)
            vectorize_loops(compilation->logic, *function);
    outline_chunks(compilation->logic, functions);
    legalize_lanes(compilation->module, reached_by_output(compilation), compilation->logic->level);
}

static void fit_to_machine(const Compilation *compilation) {
    FunctionList functions = reached_by_output(compilation);
    check_fit_for_cpu(compilation->module, functions);
    note_code_assumptions(compilation->module, functions);
    if (compilation->module->is_freestanding)
        put_tapes_on_stack(compilation->module, functions);
}

static Output write_c(const Compilation *compilation) {
    finish_copies(compilation);
    finish_loops(compilation);
    fit_to_machine(compilation);
    const AdcRequest *request = compilation->request;
    const char *banner = banner_for(compilation);
    Embedding *embedding = compilation->embedding;
    const EmbeddedSource *embedded = embedding ? join_sources(embedding) : NULL;
    const EnzymeUses *uses = compilation->directives.enzyme;
    FunctionList roots = uses ? redirect_sites(embedding, embedded, uses) : compilation->generated;
    Output output = {.source = emit_source_after(compilation->module, embedded, roots, banner)};
    if (request->header_path)
        output.header = emit_header(compilation->module, compilation->generated, banner,
                                    base_name(request->header_path));
    if (embedding)
        check_embedded_output(embedding, output.source, output.header);
    return output;
}

static Output write_for_device(const Compilation *compilation) {
    const char *banner = banner_for(compilation), *header_path = compilation->request->header_path;
    const DeviceProgram *program = &compilation->device->program;
    check_private_parameters(compilation->device);
    note_code_assumptions(compilation->module, reached_by_output(compilation));
    Output output = {.source = emit_device_source(compilation->module, program, banner)};
    if (header_path)
        output.header =
            emit_device_header(compilation->module, program, banner, base_name(header_path));
    return output;
}

static Output write_check(const Compilation *compilation) {
    return (Output){.files = list_program_files(compilation->plan, write_c(compilation).source),
                    .link_flags = list_link_flags(compilation->plan)};
}

static Output write_ir(const Compilation *compilation) {
    return (Output){.source = ir_print(compilation->module, reached_by_output(compilation))};
}

static Output write_output(const Compilation *compilation) {
    if (compilation->plan)
        return write_check(compilation);
    if (compilation->request->command == ADC_COMMAND_IR)
        return write_ir(compilation);
    return (compilation->device ? write_for_device : write_c)(compilation);
}

// The other transforms add work of their own, for which a pragma does not vouch.
static bool keeps_threads(const AdcRequest *request) {
    return (request->command <= ADC_COMMAND_CHECK || request->command == ADC_COMMAND_LOWER ||
            request->command == ADC_COMMAND_EXPAND) &&
           !request->freestanding;
}

static void choose_machine(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    compilation->module->target = requested_target(request);
    compilation->module->is_portable = request->portable || request->freestanding ||
                                       compilation->module->target.dialect != DIALECT_C;
    compilation->module->is_freestanding = request->freestanding;
    compilation->module->has_threads =
        keeps_threads(request) && compilation->module->target.dialect == DIALECT_C;
}

static Output compile_conversions(Context *context, const AdcRequest *request) {
    Compilation compilation = {
        .context = context, .request = request, .module = module_new(context)};
    choose_machine(&compilation);
    start_logic(&compilation);
    compilation.generated = build_conversions(compilation.logic, request);
    for (int i = 0; compilation.device && i < compilation.generated.count; i++)
        lower_for_device(compilation.device, compilation.generated.items[i], NULL);
    return write_output(&compilation);
}

Output compile_request(Context *context, const AdcRequest *request) {
    if (request->converts_arrays)
        return compile_conversions(context, request);
    Compilation compilation = {
        .context = context, .request = request, .inputs = list_inputs(context, request)};
    compilation.directives = parse_directives(context, request);
    EnzymeUses *uses = request->command == ADC_COMMAND_EXPAND ? NEW(context, EnzymeUses) : NULL;
    compilation.directives.enzyme = uses;
    compilation.module = read_files(&compilation);
    find_checkpoints(compilation.module, request);
    choose_machine(&compilation);
    if (request->fast_math && request->command == ADC_COMMAND_BATCH) // It makes its lanes first.
        relax_functions(compilation.module, compilation.module->functions);
    if (request->command != ADC_COMMAND_LOWER)
        apply_directives(compilation.module, compilation.directives.bindings);
    if (uses)
        define_choices(compilation.module, uses);
    find_models(compilation.module);
    if (request->command == ADC_COMMAND_TRACE)
        compilation.store = header_store(compilation.module);
    FunctionList entries =
        uses ? site_targets(context, uses)
             : choose_entries(compilation.module, request, compilation.directives.options);
    note_source_assumptions(compilation.module, entries);
    mark_unwritten_globals(compilation.module, entries, request->inputs);
    if (request->command == ADC_COMMAND_CHECK)
        compilation.plan = plan_new(compilation.module, request, compilation.inputs,
                                    compilation.directives.bindings, entries);
    if (uses)
        generate_sites(&compilation);
    else
        generate_all(&compilation, entries);
    Output output = write_output(&compilation);
    output.files_read = list_files_read(compilation.module, request);
    return output;
}
