// compile.c: takes a request through the compiler: read, choose, generate, write.
#include "driver/driver.h"

#include "analysis/memory/kept.h"
#include "analysis/memory/unwritten.h"
#include "analysis/program.h"
#include "driver/manifest/manifest.h"
#include "driver/rules.h"
#include "emit/emit.h"
#include "frontend/enzyme/protocol.h"
#include "frontend/libraries/routines.h"
#include "gpu/derive/kernel.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "transform/trace/sites.h"

static Module *read_files(Compilation *compilation) {
    Context *context = compilation->context;
    const AdcRequest *request = compilation->request;
    Directives *directives = &compilation->directives;
    enter_stage(context, "reading the source");
    compilation->inputs = list_inputs(context, request);
    *directives = parse_directives(context, request);
    if (command_of(request)->reads_enzyme_calls)
        directives->enzyme = NEW(context, EnzymeUses);
    if (request->embed || directives->enzyme)
        compilation->embedding =
            read_for_embedding(context, compilation->inputs, directives, library_names(context));
    Module *module = compilation->embedding
                         ? embedded_module(compilation->embedding)
                         : read_program(context, compilation->inputs, directives);
    compilation->inputs = whole_inputs(module, compilation->inputs);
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

static void choose_machine(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    compilation->module->target = requested_target(request);
    if (compilation->module->target.dialect != DIALECT_C &&
        !is_lp64(machine_of(compilation->module->types)))
        fail(compilation->context, (Location){0},
             "code for a GPU needs a host whose long and pointers have 64 bits");
    compilation->module->is_portable = request->portable || request->freestanding ||
                                       compilation->module->target.dialect != DIALECT_C;
    compilation->module->vector_bytes = request->vector_bytes;
    compilation->module->is_freestanding = request->freestanding;
    compilation->module->has_threads = command_of(request)->keeps_threads &&
                                       !request->freestanding &&
                                       compilation->module->target.dialect == DIALECT_C;
}

static void apply_options(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    find_checkpoints(compilation->module, request);
    compilation->module->tape_budget = request->tape_budget;
    choose_machine(compilation);
    if (request->fast_math && command_of(request)->makes_lanes) // Those come before `write.c`.
        relax_functions(compilation->module, compilation->module->functions);
    if (request->formats.count) // A library's routines cannot be truncated, by any name.
        library_routines(compilation->module)->routines.count = 0;
    if (command_of(request)->is_verbatim)
        apply_sizes_and_types(compilation->module, compilation->directives.bindings);
    else
        apply_directives(compilation->module, compilation->directives.bindings);
}

// These need the code as it was written, before anything is inlined.
static void study_source(Compilation *compilation) {
    note_source_assumptions(compilation->module, compilation->entries);
    mark_unwritten_globals(compilation->module, compilation->entries, compilation->request->inputs);
    mark_lent_globals(compilation->module);
    count_shared_calls(compilation->module, compilation->entries);
    compilation->identities = find_identities(compilation->module);
    warn_of_open_order(compilation->module, compilation->entries);
}

static void start_logic(Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    OptimizationLevel level = request->is_plain ? OPTIMIZE_PLAIN : OPTIMIZE_TUNED;
    compilation->logic = logic_new(compilation->module, level, request->explain);
    compilation->logic->keeps_unprepared = request->formats.count || request->reports_precision;
    compilation->logic->kernels = &kernel_steps;
    compilation->device = device_for(compilation->logic, request);
}

static Output compile_conversions(Compilation *compilation) {
    compilation->module = module_new(compilation->context);
    choose_machine(compilation);
    start_logic(compilation);
    compilation->generated = build_conversions(compilation->logic, compilation->request);
    for (int i = 0; compilation->device && i < compilation->generated.count; i++)
        lower_for_device(compilation->device, compilation->generated.items[i], NULL);
    return write_code(compilation);
}

Output generate_and_write(Compilation *compilation) {
    generate_each(compilation);
    const char *manifest =
        compilation->request->signature_path ? write_manifest(compilation) : NULL;
    Output output = write_code(compilation);
    output.manifest = manifest;
    return output;
}

Output compile_request(Context *context, const AdcRequest *request) {
    const Command *command = command_of(request);
    Compilation compilation = {.context = context, .request = request};
    if (request->converts_arrays)
        return compile_conversions(&compilation);
    compilation.module = read_files(&compilation);
    enter_stage(context, "studying the whole program");
    apply_options(&compilation);
    if (command->define)
        command->define(&compilation);
    find_models(compilation.module);
    compilation.entries = (command->choose ? command->choose : choose_entries)(&compilation);
    study_source(&compilation);
    start_logic(&compilation);
    study_users_rules(compilation.logic, compilation.directives.bindings);
    Output output = (command->run ? command->run : generate_and_write)(&compilation);
    output.files_read = list_files_read(compilation.module, request);
    return output;
}
