// help.c: writes what --help prints.
#include "cli/cli.h"

#include "cli/options.h"
#include "support/text.h"

#include <string.h>

static void add_entry(Text *text, const char *term, const char *meaning) {
    enum { TERM_WIDTH = 20 };
    if (strlen(term) > TERM_WIDTH) {
        text_format(text, "  %s\n", term);
        term = "";
    }
    text_format(text, "  %-*s %s\n", TERM_WIDTH, term, meaning);
}

static void add_options(Text *text, AdcCommand command) {
    text_append(text, "\nOptions:\n");
    OptionList options = list_options(text->context, command);
    FOR_EACH (const Option, option, options)
        add_entry(text, option_synopsis(text->context, option), option->help);
}

const char *general_help(Context *context) {
    Text text = {.context = context};
    text_append(&text, "Usage: adc COMMAND " USAGE_ARGUMENTS "\n\n" PURPOSE "\n\nCommands:\n");
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++)
        add_entry(&text, adc_command_name(command), command_help[command].summary);
    add_options(&text, ADC_COMMAND_COUNT);
    text_append(&text, "\nExample:\n"
                       "  adc grad foo.c -o foo_grad.c && cc main.c foo.c foo_grad.c -lm\n\n"
                       "'adc COMMAND --help' gives one command's options and an example.\n"
                       "Exit status: " EXIT_STATUSES "\n");
    return text_string(&text);
}

const char *help_for_command(Context *context, AdcCommand command) {
    const char *name = adc_command_name(command);
    Text text = {.context = context};
    text_format(&text, "Usage: adc %s " USAGE_ARGUMENTS "\n\nFor a function f: %s.\n", name,
                command_help[command].summary);
    add_options(&text, command);
    text_append(&text, "\nExample, where model.c defines\n");
    for (const char *line = example_prototypes; *line; line = strchr(line, '\n') + 1)
        text_format(&text, "  %.*s\n", (int)strcspn(line, "\n"), line);
    text_format(&text, "\n  adc %s model.c %s\n", name, command_help[command].example);
    return text_string(&text);
}
