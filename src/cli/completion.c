// completion.c: writes the scripts with which shells complete a command line.
#include "cli/cli.h"

#include "cli/options.h"
#include "support/text.h"

#include <string.h>

static bool takes(const Option *option, const char *value) {
    return strcmp(option->value, value) == 0;
}

// The words that its value may be, parted by spaces; empty if there is no list.
static const char *choices_of(Context *context, const Option *option) {
    Text text = {.context = context};
    for (const char *at = strchr(option->value, '|') ? option->value : ""; *at; at++)
        text_append_bytes(&text, *at == '|' ? " " : at, 1);
    return text_string(&text);
}

// ---- Bash ----

static const char *bash_values(Context *context, const Option *option) {
    if (takes(option, "FILE") || takes(option, "DIR"))
        return takes(option, "FILE") ? "-f" : "-d";
    return format(context, "-W '%s'", choices_of(context, option));
}

static void add_bash_commands(Text *text) {
    text_append(text, "    case ${COMP_WORDS[1]} in\n");
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++) {
        text_format(text, "    %s) options='", adc_command_name(command));
        OptionList options = list_options(text->context, command);
        FOR_EACH (const Option, option, options)
            text_format(text, " %s", option->spelling);
        text_append(text, "' ;;\n");
    }
    text_append(text, "    esac\n    ((COMP_CWORD > 1)) || kind=(-W '");
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++)
        text_format(text, " %s", adc_command_name(command));
    text_append(text, "')\n");
}

const char *bash_completion(Context *context) {
    Text text = {.context = context};
    text_append(&text, "# Completion for adc in Bash, from `adc --describe bash`.\n_adc() {\n"
                       "    local options='--help --version' kind=(-f)\n");
    add_bash_commands(&text);
    text_append(&text, "    [[ $2 != -* ]] || kind=(-W \"$options\")\n    case $3 in\n");
    OptionList options = list_options(context, ADC_COMMAND_COUNT);
    FOR_EACH (const Option, option, options)
        if (option->value)
            text_format(&text, "    %s) kind=(%s) ;;\n", option->spelling,
                        bash_values(context, option));
    text_append(&text, "    esac\n    mapfile -t COMPREPLY < <(compgen \"${kind[@]}\" -- \"$2\")\n"
                       "}\ncomplete -o filenames -F _adc adc\n");
    return text_string(&text);
}

// ---- Zsh ----

// For a description within single quotes.
static const char *zsh_escaped(Context *context, const char *words) {
    Text text = {.context = context};
    for (const char *at = words; *at; at++) {
        if (*at == '\'')
            text_append(&text, "'\\''");
        else
            text_format(&text, "%s%c", strchr("[]:", *at) ? "\\" : "", *at);
    }
    return text_string(&text);
}

static const char *zsh_values(Context *context, const Option *option) {
    if (takes(option, "FILE") || takes(option, "DIR"))
        return takes(option, "FILE") ? "_files" : "_files -/";
    const char *choices = choices_of(context, option);
    return *choices ? format(context, "(%s)", choices) : " ";
}

static void add_zsh_option(Text *text, const Option *option) {
    Context *context = text->context;
    text_format(text, "    '%s%s[%s]", option->flag || option->string ? "" : "*", option->spelling,
                zsh_escaped(context, option->help));
    if (option->value)
        text_format(text, ":%s:%s", zsh_escaped(context, option->value),
                    zsh_values(context, option));
    text_append(text, "' \\\n");
}

const char *zsh_completion(Context *context) {
    Text text = {.context = context};
    text_append(&text, "#compdef adc\n# Completion for adc in Zsh, from `adc --describe zsh`.\n"
                       "if ((CURRENT == 2)); then\n  local commands_of_adc=(\n");
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++)
        text_format(&text, "    '%s:%s'\n", adc_command_name(command),
                    zsh_escaped(context, command_help[command].summary));
    text_append(&text, "  )\n  _describe command commands_of_adc\n  return\nfi\n"
                       "case $words[2] in\n");
    for (AdcCommand command = 0; command < ADC_COMMAND_COUNT; command++) {
        text_format(&text, "%s)\n  _arguments \\\n", adc_command_name(command));
        OptionList options = list_options(context, command);
        FOR_EACH (const Option, option, options)
            add_zsh_option(&text, option);
        text_append(&text, "    '*:file:_files' ;;\n");
    }
    text_append(&text, "esac\n");
    return text_string(&text);
}
