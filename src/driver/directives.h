// directives.h: applies --const and --rule to the things that they name.
#ifndef ADC_DRIVER_DIRECTIVES_H
#define ADC_DRIVER_DIRECTIVES_H

#include "adc/adc.h"
#include "ir/module.h"

// Fails if one is malformed.
void check_directives(Context *context, const AdcRequest *request);

// Fails if one names nothing, or does not suit what it names. No function has been prepared yet.
void apply_directives(Module *module, const AdcRequest *request);

#endif
