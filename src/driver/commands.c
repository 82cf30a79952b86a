// commands.c: the table of commands. It is the only way from the driver to check/ and enzyme/.
#include "check/check.h"
#include "driver/driver.h"
#include "enzyme/expand.h"

const Command commands[ADC_COMMAND_COUNT] = {
#define COMMAND(id, name, summary, example, options, ...)                                          \
    [ADC_COMMAND_##id] = {name, options, __VA_ARGS__},
#include "driver/commands.def"
#undef COMMAND
};

const Command *command_of(const AdcRequest *request) { return &commands[request->command]; }

bool takes_option(const AdcRequest *request, const char *spelling) {
    return is_word_in(spelling, command_of(request)->options);
}
