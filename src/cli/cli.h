// cli.h: the parts of the adc program that are around the library.
#ifndef ADC_CLI_CLI_H
#define ADC_CLI_CLI_H

#include "adc/adc.h"
#include "support/array.h"

// ---- commands.c: what the program needs of each command's row ----

typedef struct {
    const char *summary;
    const char *example; // Its options, for a model.c that defines `example_prototypes`.
    const char *options; // Those that it takes and some other command does not.
} CommandHelp;

extern const CommandHelp command_help[ADC_COMMAND_COUNT];
extern const char example_prototypes[];

// ---- help.c, manual.c, completion.c: all made from the tables of commands and options ----

#define USAGE_ARGUMENTS "FILE... [options] [-- compiler flags]"
#define PURPOSE "Reads C functions and writes their derivatives as C."
#define EXIT_STATUSES "0 done; 1 the input cannot be handled, or a check failed; 2 wrong usage."

const char *general_help(Context *context);
const char *help_for_command(Context *context, AdcCommand command);
const char *manual_page(Context *context);
const char *bash_completion(Context *context);
const char *zsh_completion(Context *context);

// ---- check.c: builds and runs the program that the library writes for `adc check` ----

typedef struct {
    const char *report;      // The table, or JSON.
    const char *diagnostics; // Empty if every function passed.
    const char *picture;     // Of the patterns, as SVG. Empty if none was made.
} CheckOutcome;

// Fails if the program cannot be built or run.
CheckOutcome run_check(Context *context, const AdcResult *program);

// ---- depfile.c: the rules that tell Make and Ninja when to run adc again ----

// Fails if a path has a line break, which the format cannot hold.
const char *depfile_text(Context *context, StringList outputs, StringList files_read);

// ---- messages.c: prints diagnostics and progress on standard error ----

// In Clang's form, and on a terminal in Clang's colours.
void print_message(const AdcDiagnostic *diagnostic);

// The line on which a long run shows its stage. It starts zeroed.
typedef struct {
    bool is_shown;
} StatusLine;

// Does nothing in the first seconds of a run, or unless standard error is a terminal.
void show_status(StatusLine *line, const char *stage, double seconds);
void erase_status(StatusLine *line); // Call it before anything else is printed.

#endif
