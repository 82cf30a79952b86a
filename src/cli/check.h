// check.h: builds and runs the program that the library writes for `adc check`.
#ifndef ADC_CLI_CHECK_H
#define ADC_CLI_CHECK_H

#include "adc/adc.h"
#include "support/context.h"

typedef struct {
    const char *report;      // The table, or JSON.
    const char *diagnostics; // Empty if every function passed.
} CheckOutcome;

// Fails if the program cannot be built or run.
CheckOutcome run_check(Context *context, const AdcResult *program);

#endif
