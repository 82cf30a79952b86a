// messages.h: prints diagnostics on standard error.
#ifndef ADC_CLI_MESSAGES_H
#define ADC_CLI_MESSAGES_H

#include "adc/adc.h"

// In Clang's form, and on a terminal in Clang's colours.
void print_message(const AdcDiagnostic *diagnostic);

#endif
