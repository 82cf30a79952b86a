// frontend.c: reads a program: parses its files, then lowers what they define.
#include "frontend/frontend.h"

#include "frontend/deep_stack.h"
#include "frontend/lowering.h"

#include <stdlib.h>

typedef struct {
    Program *program;
    SourceInputList inputs;
    CXIndex index;
} Reading;

static void lower_definitions(Program *program) {
    FOR_EACH (Symbol *, symbol, program->defined) {
        if ((*symbol)->definition.kind == CXCursor_FunctionDecl)
            symbol_function(program, *symbol);
        else
            lower_global(program, *symbol);
    }
    for (int i = 0; i < program->unlowered.count; i++)
        lower_function(program, program->unlowered.items[i]);
}

static void read_inputs(void *state) {
    Reading *reading = state;
    Program *program = reading->program;
    FOR_EACH (SourceInput, input, reading->inputs)
        program_add_unit(program, unit_parse(&program->files, reading->index, *input));
    lower_definitions(program);
    mark_library_state(program->module);
}

Program *parse_program(Context *context, SourceInputList inputs, bool is_embedded) {
    // Otherwise libclang parses on a thread of its own, with a small stack.
    setenv("LIBCLANG_NOTHREADS", "1", false);
    Program *program = NEW(context, Program);
    *program =
        (Program){.context = context, .module = module_new(context), .files = {.context = context}};
    program->types = (TypeReader){.context = context,
                                  .table = program->module->types,
                                  .files = &program->files,
                                  .keeps_unnamed_apart = is_embedded};
    Reading reading = {program, inputs, clang_createIndex(0, 0)};
    context_defer(context, clang_disposeIndex, reading.index);
    run_on_deep_stack(context, read_inputs, &reading);
    return program;
}

Module *read_program(Context *context, SourceInputList inputs) {
    return parse_program(context, inputs, false)->module;
}
