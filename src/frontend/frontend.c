// frontend.c: reads a program, on a stack that is deep enough for Clang's recursion and our own.
#include "frontend/frontend.h"

#include "frontend/lowering.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

// The system commits only the pages that are used.
enum { STACK_SIZE = 512 << 20, SIGNAL_STACK_SIZE = 128 << 10 };

typedef struct {
    Context *context;
    SourceInputList inputs;
    CXIndex index;
    char *signal_stack;
    Module *module; // Null unless the reading succeeds.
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
    Context *context = reading->context;
    Program program = {
        .context = context, .module = module_new(context), .files = {.context = context}};
    program.types =
        (TypeReader){.context = context, .table = program.module->types, .files = &program.files};
    FOR_EACH (SourceInput, input, reading->inputs)
        program_add_unit(&program, unit_parse(&program.files, reading->index, *input));
    lower_definitions(&program);
    mark_library_state(program.module);
    reading->module = program.module;
}

// libclang's handler turns a crash into an error code. After an overflow it needs another stack.
static void let_libclang_survive_overflow(void) {
    struct sigaction action;
    if (sigaction(SIGSEGV, NULL, &action) == 0) {
        action.sa_flags |= SA_ONSTACK;
        sigaction(SIGSEGV, &action, NULL);
    }
}

static void *run_thread(void *state) {
    Reading *reading = state;
    stack_t signal_stack = {.ss_sp = reading->signal_stack, .ss_size = SIGNAL_STACK_SIZE}, previous;
    sigaltstack(&signal_stack, &previous);
    let_libclang_survive_overflow();
    context_try(reading->context, read_inputs, reading);
    sigaltstack(&previous, NULL);
    return NULL;
}

static int run_on_deep_stack(Reading *reading) {
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    int error = pthread_create(&thread, &attributes, run_thread, reading);
    pthread_attr_destroy(&attributes);
    return error ? error : pthread_join(thread, NULL);
}

Module *read_program(Context *context, SourceInputList inputs) {
    // Otherwise libclang parses on a thread of its own, with a small stack.
    setenv("LIBCLANG_NOTHREADS", "1", false);
    Reading reading = {.context = context, .inputs = inputs, .index = clang_createIndex(0, 0)};
    context_defer(context, clang_disposeIndex, reading.index);
    reading.signal_stack = NEW_ARRAY(context, char, SIGNAL_STACK_SIZE);
    int error = run_on_deep_stack(&reading);
    if (error)
        fail(context, (Location){0}, "cannot start a thread to parse on: %s", strerror(error));
    if (!reading.module)
        context_unwind(context);
    return reading.module;
}
