// describe.h: adc's accounts of itself, all made from the tables of commands and options.
#ifndef ADC_CLI_DESCRIBE_H
#define ADC_CLI_DESCRIBE_H

#include "adc/adc.h"
#include "support/context.h"

#define USAGE_ARGUMENTS "FILE... [options] [-- compiler flags]"
#define PURPOSE "Reads C functions and writes their derivatives as C."
#define EXIT_STATUSES "0 done; 1 the input cannot be handled, or a check failed; 2 wrong usage."

const char *general_help(Context *context);
const char *help_for_command(Context *context, AdcCommand command);
const char *manual_page(Context *context);
const char *bash_completion(Context *context);
const char *zsh_completion(Context *context);

#endif
