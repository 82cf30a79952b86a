// commands.c: what the options, the help and the manual need of the table of commands.
#include "cli/cli.h"

const char example_prototypes[] = "double loss(int n, const double *x);\n"
                                  "void step(int n, const double *x, double *y);\n"
                                  "double noisy(AdcRandom *random, double mean);\n";

const CommandHelp command_help[ADC_COMMAND_COUNT] = {
#define COMMAND(id, name, summary, example, options, ...)                                          \
    [ADC_COMMAND_##id] = {summary, example, options},
#include "driver/commands.def"
#undef COMMAND
};
