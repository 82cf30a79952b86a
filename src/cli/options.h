// options.h: reads the command line.
#ifndef ADC_CLI_OPTIONS_H
#define ADC_CLI_OPTIONS_H

#include "adc/adc.h"
#include "support/context.h"

typedef struct {
    AdcRequest request;
    bool wants_help, wants_version;
} Options;

// Fails on wrong usage.
Options parse_options(Context *context, int argc, char **argv);

const char *help_text(Context *context);

#endif
