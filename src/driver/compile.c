// compile.c: takes a request through the compiler: read, choose, generate, write.
#include "driver/compile.h"

#include "analysis/memory/kept.h"
#include "analysis/memory/unwritten.h"
#include "analysis/sequencing.h"
#include "driver/assumptions.h"
#include "driver/checkpoints.h"
#include "driver/compilation.h"
#include "driver/conversions.h"
#include "driver/directives.h"
#include "driver/entries.h"
#include "driver/inputs.h"
#include "driver/targets.h"
#include "driver/trace/trace.h"
#include "emit/emit.h"
#include "enzyme/expand.h"
#include "ir/verify.h"
#include "opt/passes.h"
#include "transform/trace/models.h"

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

// The other transforms add work of their own, for which a pragma does not vouch.
static bool keeps_threads(const AdcRequest *request) {
    return (request->command <= ADC_COMMAND_CHECK || request->command == ADC_COMMAND_LOWER ||
            request->command == ADC_COMMAND_EXPAND) &&
           !request->freestanding;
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
    compilation->module->is_freestanding = request->freestanding;
    compilation->module->has_threads =
        keeps_threads(request) && compilation->module->target.dialect == DIALECT_C;
}

// Brings the options to bear on the module, and gives the entries.
static FunctionList set_up(Compilation *compilation) {
    Context *context = compilation->context;
    const AdcRequest *request = compilation->request;
    EnzymeUses *uses = compilation->directives.enzyme;
    find_checkpoints(compilation->module, request);
    choose_machine(compilation);
    if (request->fast_math && request->command == ADC_COMMAND_BATCH) // It makes its lanes first.
        relax_functions(compilation->module, compilation->module->functions);
    if (request->command != ADC_COMMAND_LOWER)
        apply_directives(compilation->module, compilation->directives.bindings);
    if (uses)
        define_choices(compilation->module, uses);
    find_models(compilation->module);
    if (request->command == ADC_COMMAND_TRACE)
        compilation->store = header_store(compilation->module);
    FunctionList entries =
        uses ? site_targets(context, uses)
             : choose_entries(compilation->module, request, compilation->directives.options);
    note_source_assumptions(compilation->module, entries);
    mark_unwritten_globals(compilation->module, entries, request->inputs);
    mark_lent_globals(compilation->module);
    compilation->identities = find_identities(compilation->module);
    warn_of_open_order(compilation->module, entries);
    if (request->command == ADC_COMMAND_CHECK)
        compilation->plan = plan_new(compilation->module, request, compilation->inputs,
                                     compilation->directives.bindings, entries);
    return entries;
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
    FunctionList entries = set_up(&compilation);
    if (uses)
        generate_sites(&compilation);
    else
        generate_all(&compilation, entries);
    Output output = write_output(&compilation);
    output.files_read = list_files_read(compilation.module, request);
    return output;
}
