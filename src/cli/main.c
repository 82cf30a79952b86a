// main.c: the adc program: a command line in; files, messages and an exit status out.
#include "cli/check.h"
#include "cli/files.h"
#include "cli/options.h"
#include "support/diagnostic.h"

#include <signal.h>
#include <stdio.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

typedef enum { EXIT_DONE, EXIT_BAD_INPUT, EXIT_BAD_USAGE } ExitStatus;

typedef struct {
    Context context;
    int argc;
    char **argv;
    Options options;
    AdcResult result;
} Program;

static void check_spares_inputs(Context *context, const char *output, AdcStrings inputs) {
    for (int i = 0; i < inputs.count; i++)
        if (would_overwrite(context, output, inputs.items[i]))
            fail(context, (Location){0}, "the output '%s' would overwrite the input '%s'", output,
                 inputs.items[i]);
}

static void read_command_line(void *state) {
    Program *program = state;
    Context *context = &program->context;
    program->options = parse_options(context, program->argc, program->argv);
    const char *source = program->options.request.output_path;
    const char *header = program->options.request.header_path;
    check_spares_inputs(context, source, program->options.request.files);
    check_spares_inputs(context, header, program->options.request.files);
    if (would_overwrite(context, source, header))
        fail(context, (Location){0}, "-o and --header name the same file, '%s'", header);
}

static void describe_adc(void *state) {
    Program *program = state;
    Context *context = &program->context;
    const char *text = program->options.wants_help ? help_text(context)
                                                   : format(context, "adc %s\n", adc_version());
    write_outputs(context, &(OutputFile){.text = text}, 1);
}

static void write_result(void *state) {
    Program *program = state;
    const OutputFile outputs[] = {
        {program->options.request.output_path, program->result.source},
        {program->options.request.header_path, program->result.header},
    };
    write_outputs(&program->context, outputs, program->result.header ? 2 : 1);
}

// The report is written even if the check fails, as it says how.
static void carry_out_check(void *state) {
    Program *program = state;
    Context *context = &program->context;
    CheckOutcome outcome = run_check(context, &program->result);
    write_outputs(context, &(OutputFile){program->options.request.output_path, outcome.report}, 1);
    (void)fputs(outcome.diagnostics, stderr);
    if (*outcome.diagnostics)
        context_unwind(context);
}

static void print_diagnostics(void *state) {
    Context *context = state;
    for (const Diagnostic *next = context->first_diagnostic; next; next = next->next)
        (void)fputs(diagnostic_render(context, next), stderr);
}

static ExitStatus run(Program *program) {
    Context *context = &program->context;
    if (!context_try(context, read_command_line, program))
        return EXIT_BAD_USAGE;
    if (program->options.wants_help || program->options.wants_version)
        return context_try(context, describe_adc, program) ? EXIT_DONE : EXIT_BAD_INPUT;
    program->result = adc_compile(&program->options.request);
    if (program->result.diagnostics)
        (void)fputs(program->result.diagnostics, stderr);
    if (program->result.status != ADC_OK)
        return program->result.status == ADC_BAD_REQUEST ? EXIT_BAD_USAGE : EXIT_BAD_INPUT;
    bool is_check = program->options.request.command == ADC_COMMAND_CHECK;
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

    Program program = {.argc = argc, .argv = argv};
    ExitStatus status = run(&program);
    context_try(&program.context, print_diagnostics, &program.context);
    if (program.context.out_of_memory || program.result.status == ADC_OUT_OF_MEMORY)
        (void)fputs("adc: error: out of memory\n", stderr);
    adc_release(&program.result);
    context_release(&program.context);
    return (int)status;
}
