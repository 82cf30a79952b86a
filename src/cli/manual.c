// manual.c: writes the manual page, in roff.
#include "cli/cli.h"

#include "cli/options.h"
#include "support/text.h"

// Keeps hyphens and quotes as they are typed, so that they can be searched for and copied.
static void add_line(Text *text, const char *line) {
    text_append(text, "\\&");
    for (const char *at = line; *at; at++) {
        if (*at == '-' || *at == '\'')
            text_append(text, *at == '-' ? "\\-" : "\\(aq");
        else
            text_append_bytes(text, at, 1);
    }
    text_append(text, "\n");
}

static void add_entry(Text *text, const char *term, const char *meaning) {
    text_append(text, ".TP\n.B ");
    add_line(text, term);
    add_line(text, meaning);
}

static void add_commands(Text *text) {
    text_append(text, ".SH COMMANDS\nThe examples are for a model.c that defines\n.IP\n.EX\n");
    text_format(text, "%s.EE\n", example_prototypes);
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++) {
        const char *name = adc_command_name(command);
        add_entry(text, name, command_help[command].summary);
        text_append(text, ".IP\n.EX\n");
        add_line(text,
                 format(text->context, "adc %s model.c %s", name, command_help[command].example));
        text_append(text, ".EE\n");
    }
}

static void add_option(Text *text, const Option *option) {
    add_entry(text, option_synopsis(text->context, option), option->help);
    const char *before = ".br\nCommands: ";
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++) {
        if (option->commands & 1U << command) {
            text_format(text, "%s%s", before, adc_command_name(command));
            before = ", ";
        }
    }
    text_append(text, option->commands ? "\n" : "");
}

const char *manual_page(Context *context) {
    Text text = {.context = context};
    text_format(&text, ".TH ADC 1 \"\" \"adc %s\"\n.ad l\n.nh\n", adc_version());
    text_append(&text, ".SH NAME\nadc \\- automatic differentiation compiler for C\n"
                       ".SH SYNOPSIS\n.B adc\n");
    add_line(&text, "COMMAND " USAGE_ARGUMENTS);
    text_append(&text, ".SH DESCRIPTION\n" PURPOSE "\nThe output is linked beside the original, "
                       "and needs only libc and libm.\nOn failure no file is changed.\n");
    add_commands(&text);
    text_append(&text, ".SH OPTIONS\n");
    OptionList options = list_options(context, ADC_COMMAND_COUNT);
    FOR_EACH (const Option, option, options)
        add_option(&text, option);
    text_append(&text, ".SH EXIT STATUS\n" EXIT_STATUSES "\n.SH ENVIRONMENT\n");
    add_entry(&text, "CC", "the compiler that check builds with (default: cc)");
    add_entry(&text, "NO_COLOR", "unless it is empty, messages have no colour");
    add_entry(&text, "TMPDIR", "where check builds (default: /tmp)");
    text_append(&text, ".SH SEE ALSO\nThe full manual, in share/doc/adc under adc's prefix.\n");
    return text_string(&text);
}
