// directives.h: takes --const, --rule, --size and --scratch, and annotations, to what they affect.
#ifndef ADC_DRIVER_DIRECTIVES_H
#define ADC_DRIVER_DIRECTIVES_H

#include "adc/adc.h"
#include "driver/interface.h"
#include "frontend/directive.h"

// For the frontend to bind. Fails if an option is malformed.
Directives parse_directives(Context *context, const AdcRequest *request);

// Fails if a rule does not suit its function. No function has been prepared yet.
void apply_directives(Module *module, BoundDirectiveList bindings);

// The entry's work arrays. Fails if any of its sizes is wrong.
StringList scratch_parameters(const Module *module, const AdcRequest *request,
                              const Function *entry, BoundDirectiveList bindings);

#endif
