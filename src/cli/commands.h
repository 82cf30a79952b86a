// commands.h: what the help and the manual say of each command.
#ifndef ADC_CLI_COMMANDS_H
#define ADC_CLI_COMMANDS_H

#include "adc/adc.h"

typedef struct {
    const char *summary;
    const char *example; // Its options, for a model.c that defines `example_prototypes`.
} CommandHelp;

extern const CommandHelp command_help[ADC_COMMAND_COUNT];
extern const char example_prototypes[];

#endif
