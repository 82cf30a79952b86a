// main.c: the adc program: a command line in; files, messages and an exit status out.
#include "cli/cli.h"
#include "cli/files.h"
#include "cli/options.h"
#include "support/diagnostic.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

typedef enum { EXIT_DONE, EXIT_BAD_INPUT, EXIT_BAD_USAGE } ExitStatus;

typedef struct {
    Context context;
    int argc;
    char **argv;
    Options options;
    const char *description; // What to print in place of doing any work, or null.
    AdcResult result;
    StringList files_read;
    const char *file_in_hand;
    StatusLine status;
} Invocation;

static const Location nowhere = {0};

// ---- The command line ----

static void check_spares_inputs(Context *context, const char *output, AdcStrings inputs) {
    for (int i = 0; i < inputs.count; i++)
        if (would_overwrite(context, output, inputs.items[i]))
            fail(context, nowhere, "the output '%s' would overwrite the input '%s'", output,
                 inputs.items[i]);
}

static void check_outputs(Context *context, const Options *options) {
    static const char *const spellings[] = {"-o", "--header", "--signature", "--depfile", "--draw"};
    const AdcRequest *request = &options->request;
    const char *const paths[] = {request->output_path, request->header_path,
                                 request->signature_path, options->depfile, options->picture};
    for (int i = 0; i < COUNT_OF(paths); i++) {
        check_spares_inputs(context, paths[i], request->files);
        for (int j = 0; j < i; j++)
            if (would_overwrite(context, paths[j], paths[i]))
                fail(context, nowhere, "%s and %s name the same file, '%s'", spellings[j],
                     spellings[i], paths[i]);
    }
    if (options->depfile && is_standard_output(request->output_path))
        fail(context, nowhere, "--depfile needs -o, to name the file that depends on the others");
}

static const char *describe_as(Context *context, const char *kind) {
    if (strcmp(kind, "man") == 0)
        return manual_page(context);
    if (strcmp(kind, "bash") == 0)
        return bash_completion(context);
    if (strcmp(kind, "zsh") == 0)
        return zsh_completion(context);
    fail(context, nowhere, "--describe is man, bash or zsh, not '%s'", kind);
}

static void read_command_line(void *state) {
    Invocation *program = state;
    Context *context = &program->context;
    const Options *options = &program->options;
    program->options = parse_options(context, program->argc, program->argv);
    if (options->wants_help && options->has_command)
        program->description = help_for_command(context, options->request.command);
    else if (options->wants_help)
        program->description = general_help(context);
    else if (options->wants_version)
        program->description = format(context, "adc %s\n", adc_version());
    else if (options->description)
        program->description = describe_as(context, options->description);
    if (!options->wants_help && !options->wants_version)
        check_outputs(context, options);
}

// ---- What the library reports ----

static void on_diagnostic(void *user, const AdcDiagnostic *diagnostic) {
    Invocation *program = user;
    erase_status(&program->status);
    print_message(diagnostic);
}

static void on_progress(void *user, const char *stage, double seconds) {
    Invocation *program = user;
    show_status(&program->status, stage, seconds);
}

static void keep_file_in_hand(void *state) {
    Invocation *program = state;
    const char *path = format(&program->context, "%s", program->file_in_hand);
    PUSH(&program->context, program->files_read, path);
}

// It must not unwind through the library.
static void on_file_read(void *user, const char *path) {
    Invocation *program = user;
    program->file_in_hand = path;
    context_try(&program->context, keep_file_in_hand, program);
}

// ---- Output ----

static void write_description(void *state) {
    Invocation *program = state;
    const Options *options = &program->options;
    bool is_for_file = !options->wants_help && !options->wants_version;
    OutputFile output = {is_for_file ? options->request.output_path : NULL, program->description};
    write_outputs(&program->context, &output, 1);
}

static void write_result(void *state) {
    Invocation *program = state;
    Context *context = &program->context;
    const AdcRequest *request = &program->options.request;
    const char *depfile = program->options.depfile;
    ARRAY(OutputFile) outputs = {0};
    PUSH(context, outputs, ((OutputFile){request->output_path, program->result.source}));
    if (program->result.header)
        PUSH(context, outputs, ((OutputFile){request->header_path, program->result.header}));
    if (program->result.signature)
        PUSH(context, outputs, ((OutputFile){request->signature_path, program->result.signature}));
    if (depfile) {
        StringList read = program->files_read, targets = {0};
        check_spares_inputs(context, depfile, (AdcStrings){read.items, read.count});
        FOR_EACH (const OutputFile, output, outputs)
            if (!is_standard_output(output->path))
                PUSH(context, targets, output->path);
        PUSH(context, outputs, ((OutputFile){depfile, depfile_text(context, targets, read)}));
    }
    write_outputs(context, outputs.items, outputs.count);
}

// The report is written even if the check fails, as it says how.
static void carry_out_check(void *state) {
    Invocation *program = state;
    Context *context = &program->context;
    CheckOutcome outcome = run_check(context, &program->result);
    const OutputFile files[] = {{program->options.request.output_path, outcome.report},
                                {program->options.picture, outcome.picture}};
    write_outputs(context, files, 1 + (program->options.picture && *outcome.picture));
    (void)fputs(outcome.diagnostics, stderr);
    if (*outcome.diagnostics)
        context_unwind(context);
}

// The program's own are about no place in a file.
static void print_diagnostics(const Invocation *program) {
    AdcDiagnostic error = {.severity = ADC_ERROR, .excerpt = ""};
    for (const Diagnostic *next = program->context.first_diagnostic; next; next = next->next) {
        error.message = next->message;
        print_message(&error);
    }
    error.message = "out of memory";
    if (program->context.out_of_memory || program->result.status == ADC_OUT_OF_MEMORY)
        print_message(&error);
}

// ---- The program ----

static ExitStatus run(Invocation *program) {
    Context *context = &program->context;
    if (!context_try(context, read_command_line, program))
        return EXIT_BAD_USAGE;
    if (program->description)
        return context_try(context, write_description, program) ? EXIT_DONE : EXIT_BAD_INPUT;
    program->options.request.callbacks =
        (AdcCallbacks){program, on_diagnostic, on_file_read, on_progress};
    program->result = adc_compile(&program->options.request);
    erase_status(&program->status);
    if (program->result.status != ADC_OK || context->out_of_memory)
        return program->result.status == ADC_BAD_REQUEST ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
    bool is_check = program->result.file_count > 0;
    return context_try(context, is_check ? carry_out_check : write_result, program)
               ? EXIT_DONE
               : EXIT_BAD_INPUT;
}

int main(int argc, char **argv) {
    // A write that would raise one of these fails instead, so that the drafts are removed.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
#ifdef M_TOP_PAD
    mallopt(M_TOP_PAD, 32 << 20); // Or libclang's heap grows by one system call for each page.
#endif

    Invocation program = {.argc = argc, .argv = argv};
    ExitStatus status = run(&program);
    print_diagnostics(&program);
    adc_release(&program.result);
    context_release(&program.context);
    return (int)status;
}
