// options.h: reads the command line.
#ifndef ADC_CLI_OPTIONS_H
#define ADC_CLI_OPTIONS_H

#include "adc/adc.h"
#include "support/array.h"

typedef struct {
    AdcRequest request;
    const char *depfile;
    const char *picture;     // --draw
    const char *description; // The format that --describe asks for, or null.
    bool wants_help, wants_version;
    bool has_command; // It may be left out with those three.
} Options;

typedef struct Parser Parser;
typedef struct Option Option;

struct Option {
    const char *spelling; // With its dashes. After one dash, getopt knows only the first letter.
    // What the help calls it; null if the option takes none. Shells complete a FILE, a DIR, and
    // choices that are parted by bars.
    const char *value;
    const char *help;
    unsigned commands; // A bit for each whose row in commands.def lists it; 0 for all.

    // What it does: one of these.
    bool *flag;
    const char **string;
    AdcStrings *names;   // Separated by commas, and added to those of earlier uses.
    AdcStrings *phrases; // The same, but each value is one item, commas and all.
    int *number;         // A positive one.
    void (*apply)(Parser *parser, const Option *option, const char *value);
};

typedef ARRAY(Option) OptionList;

// Fails on wrong usage.
Options parse_options(Context *context, int argc, char **argv);

// Those that the command takes; all of them for ADC_COMMAND_COUNT.
OptionList list_options(Context *context, AdcCommand command);
// The spelling, and then the name of the value.
const char *option_synopsis(Context *context, const Option *option);

#endif
