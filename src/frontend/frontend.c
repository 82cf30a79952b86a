// frontend.c: reads a program: parses its files, then lowers what they define.
#include "frontend/frontend.h"

#include "frontend/clang/binding.h"
#include "frontend/clang/clang.h"
#include "frontend/device/device.h"
#include "frontend/enzyme/reading.h"
#include "frontend/index_type.h"
#include "frontend/libraries/libraries.h"
#include "frontend/lower/lowering.h"

#include <stdlib.h>

typedef struct {
    SourceProgram *program;
    SourceInputList inputs;
    Directives *directives;
} ReadRequest;

static void lower_definitions(SourceProgram *program) {
    FOR_EACH (Symbol *, symbol, program->defined) {
        if ((*symbol)->definition.kind != CXCursor_VarDecl)
            symbol_function(program, *symbol);
        else
            lower_global(program, *symbol);
    }
    for (int i = 0; i < program->unlowered.count; i++)
        lower_function(program, program->unlowered.items[i]);
}

static void add_response_files(Module *module, SourceInputList inputs) {
    FOR_EACH (const SourceInput, input, inputs)
        FOR_EACH (const char *const, path, input->response_files)
            string_list_add_once(module->context, &module->files_read, *path);
}

typedef struct {
    FileTable *files;
    Unit *unit;
} UnitInHand;

static void finish_in_hand(void *state) {
    const UnitInHand *in_hand = state;
    unit_finish(in_hand->files, in_hand->unit);
}

// Fails only once it has Clang's errors in every file.
static void finish_units(FileTable *files, UnitList units) {
    FOR_EACH (Unit *const, unit, units)
        context_attempt(files->context, finish_in_hand, &(UnitInHand){files, *unit});
    context_stop_if_failing(files->context);
}

static void read_inputs(void *state) {
    ReadRequest *reading = state;
    SourceProgram *program = reading->program;
    EnzymeUses *uses = reading->directives->enzyme;
    UnitList units =
        start_units(program->context, uses ? with_attribute_flags(program->context, reading->inputs)
                                           : reading->inputs);
    units = without_fragments(program->context, units, &program->module->fragments);
    tell_programs_apart(program->context, units);
    ParameterNoteList *notes = NEW_ARRAY(program->context, ParameterNoteList, units.count);
    finish_units(&program->files, units);
    for (int i = 0; i < units.count; i++) {
        Unit *unit = units.items[i];
        require_same_machine(program->context, units.items[0], unit);
        set_machine(program->module->types, units.items[0]->machine);
        read_declaratives(program->context, unit);
        if (unit->dialect == DIALECT_C)
            program->module->assumptions |= file_scope_assumptions(unit->declarations);
        notes[i] = add_size_functions(&program->files, unit, reading->directives);
        if (unit->dialect != DIALECT_C)
            find_faults(&program->files, unit);
        program_add_unit(program, unit);
    }
    warn_of_compiler_choices(&program->files, units);
    bind_directives(program, reading->directives);
    if (uses) {
        find_registrations(program, reading->directives);
        read_enzyme_pragmas(program);
        find_enzyme_sites(program, uses);
    }
    enter_stage(program->context, "translating the functions");
    lower_definitions(program);
    for (int i = 0; i < program->units.count; i++)
        bind_parameter_notes(program, program->units.items[i], notes[i], reading->directives);
    pass_hosts_tables(program->module);
    mark_library_state(program->module);
    program->module->files_read = file_table_paths(&program->files);
    add_response_files(program->module, reading->inputs);
    read_routine_rules(program);
    read_library_rules(program);
    if (reading->directives->index_spelling)
        reading->directives->index_type =
            read_index_type(program, reading->directives->index_spelling);
}

SourceProgram *parse_program(Context *context, SourceInputList inputs, Directives *directives,
                             bool is_embedded) {
    // Otherwise libclang parses on a thread of its own, with a small stack.
    setenv("LIBCLANG_NOTHREADS", "1", false);
    SourceProgram *program = NEW(context, SourceProgram);
    *program = (SourceProgram){.context = context,
                               .module = module_new(context),
                               .files = {.context = context},
                               .is_embedded = is_embedded};
    program->types = (TypeReader){.context = context,
                                  .table = program->module->types,
                                  .files = &program->files,
                                  .keeps_unnamed_apart = is_embedded};
    ReadRequest reading = {program, inputs, directives};
    run_on_deep_stack(context, read_inputs, &reading);
    return program;
}

SourceInputList whole_inputs(const Module *module, SourceInputList inputs) {
    SourceInputList whole = {0};
    FOR_EACH (const SourceInput, input, inputs)
        if (!string_list_contains(&module->fragments, path_for_clang(module->context, input->path)))
            PUSH(module->context, whole, *input);
    return whole;
}

Module *read_program(Context *context, SourceInputList inputs, Directives *directives) {
    const SourceProgram *program = parse_program(context, inputs, directives, false);
    dispose_early_trees(program->units);
    return program->module;
}
