// write.c: finishes the generated functions for their machine, and has them written out.
#include "driver/driver.h"

#include "emit/emit.h"
#include "ir/print.h"
#include "opt/passes.h"
#include "opt/pipeline.h"
#include "schedule/schedule.h"
#include "support/pointer_map.h"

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
    return reachable_from_any(compilation->module, compilation->generated);
}

// Nothing is differentiated from here on, so the user's own functions can be made fit to write.
static void finish_copies(const Compilation *compilation) {
    FunctionList functions = reached_by_output(compilation);
    FOR_EACH (Function *, item, functions) {
        Function *function = *item;
        if (!is_defined_in_output(function))
            continue;
        bool is_users = function->origin != ORIGIN_GENERATED;
        if (is_users)
            logic_prepared(compilation->logic, function);
        if (remove_grafts(compilation->module, function) || is_users)
            simplify_function(compilation->module, function, compilation->logic->level);
    }
}

static void unwind_recursion(const Compilation *compilation) {
    FunctionList functions = reached_by_output(compilation);
    FOR_EACH (Function *const, function, functions)
        if (is_defined_in_output(*function) && recursion_to_loops(compilation->module, *function))
            tidy_function(compilation->module, *function, compilation->logic->level);
}

// Adds what runs in usual calls, which leaves out all that only a fallback calls.
static void add_usual(Context *context, PointerSet **usual, Function *function) {
    if (!function->body || is_fallback(function) || !pointer_set_add(context, usual, function))
        return;
    FOR_EACH_NESTED_OP (op, function->body)
        for (int i = 0; i < op->operands.count; i++)
            if (op_operand(op, i)->kind == VALUE_FUNCTION)
                add_usual(context, usual, op_operand(op, i)->function);
}

static FunctionList without_fallbacks(const Compilation *compilation, FunctionList functions) {
    FunctionList fallbacks = {0}, rest = {0};
    FOR_EACH (Function *const, function, functions)
        if (is_fallback(*function))
            PUSH(compilation->context, fallbacks, *function);
    if (!fallbacks.count)
        return functions;
    PointerSet *usual = NULL, *reached = NULL;
    FOR_EACH (Function *const, function, compilation->generated)
        add_usual(compilation->context, &usual, *function);
    fallbacks = reachable_from_any(compilation->module, fallbacks);
    FOR_EACH (Function *const, function, fallbacks)
        pointer_set_add(compilation->context, &reached, *function);
    FOR_EACH (Function *const, function, functions)
        if (pointer_set_has(usual, *function) || !pointer_set_has(reached, *function))
            PUSH(compilation->context, rest, *function);
    return rest;
}

static void finish_loops(const Compilation *compilation) {
    const AdcRequest *request = compilation->request;
    FunctionList functions = reached_by_output(compilation);
    bool vectorizes = !request->is_plain && !compilation->module->is_portable &&
                      !command_of(request)->is_verbatim && !asks_for_precision(request) &&
                      (!command_of(request)->makes_lanes || request->with_gradient);
    if (request->fast_math)
        relax_functions(compilation->module, functions);
    if (compilation->module->has_threads) {
        thread_loops(compilation->logic, functions, request->parallel);
        functions = reached_by_output(compilation);
    }
    FunctionList usual = without_fallbacks(compilation, functions);
    FOR_EACH (Function *, function, usual)
        if (vectorizes && (*function)->body && !is_huge(*function) &&
            (*function)->linkage != LINKAGE_EXTERNAL) {
            restore_vectors(compilation->logic, *function);
            lay_out_by_member(compilation->logic, *function);
            tile_nests(compilation->logic, *function);
            vectorize_loops(compilation->logic, *function);
            bundle_operations(compilation->logic, *function);
            if (share_reciprocals(compilation->module, *function))
                tidy_function(compilation->module, *function, compilation->logic->level);
        }
    outline_chunks(compilation->logic, functions);
    legalize_lanes(compilation->module, reached_by_output(compilation), compilation->logic->level);
}

static FunctionList with_versions(Context *context, FunctionList functions) {
    for (int i = functions.count - 1; i >= 0; i--) {
        const Function *function = functions.items[i];
        if (function->narrow) {
            PUSH(context, functions, function->narrow);
            PUSH(context, functions, function->wide);
        }
    }
    return functions;
}

static void fit_to_machine(const Compilation *compilation) {
    FunctionList functions = with_versions(compilation->context, reached_by_output(compilation));
    FOR_EACH (Function *, function, functions)
        if ((*function)->body)
            insert_pins(compilation->module, *function);
    check_fit_for_cpu(compilation->module, functions);
    note_code_assumptions(compilation->module, functions);
    if (compilation->module->is_freestanding)
        put_tapes_on_stack(compilation->module, functions);
    else
        FOR_EACH (Function *const, function, functions)
            if (is_defined_in_output(*function))
                shrink_frame(compilation->module, *function);
}

static void cut_long_functions(const Compilation *compilation) {
    FunctionList functions = reached_by_output(compilation);
    FOR_EACH (Function *const, function, functions)
        if (is_defined_in_output(*function) && !(*function)->linking.embedded_name)
            cut_into_parts(compilation->module, *function);
}

// These remarks come first, though they can be made only now.
static void explain_tapes(const Compilation *compilation) {
    AdcCommand command = compilation->request->command;
    bool is_reverse = command == ADC_COMMAND_GRAD || command == ADC_COMMAND_VJP;
    Diagnostic *last = compilation->context->last_diagnostic;
    FOR_EACH (Function *const, function, compilation->generated)
        explain_tape_size(compilation->module, *function,
                          is_reverse && !compilation->request->split);
    move_to_front(compilation->context, last);
}

void finish_for_cpu(const Compilation *compilation) {
    enter_stage(compilation->context, "optimising the output");
    finish_copies(compilation);
    if (compilation->request->explain)
        explain_tapes(compilation);
    if (!compilation->module->is_freestanding)
        unwind_recursion(compilation);
    finish_loops(compilation);
    fit_to_machine(compilation);
    cut_long_functions(compilation);
}

Output write_c(const Compilation *compilation, const EmbeddedSource *embedded, FunctionList roots) {
    const AdcRequest *request = compilation->request;
    const char *banner = banner_for(compilation);
    Embedding *embedding = compilation->embedding;
    enter_stage(compilation->context, "writing the output");
    Output output = {.source = emit_source(compilation->module, embedded, roots, banner)};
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

Output write_code(const Compilation *compilation) {
    if (compilation->device)
        return write_for_device(compilation);
    finish_for_cpu(compilation);
    Embedding *embedding = compilation->embedding;
    return write_c(compilation, embedding ? join_sources(embedding) : NULL, compilation->generated);
}

Output write_ir(Compilation *compilation) {
    generate_each(compilation);
    return (Output){.source = ir_print(compilation->module, reached_by_output(compilation))};
}
