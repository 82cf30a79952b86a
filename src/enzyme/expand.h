// expand.h: the stages of `adc expand`, which replaces the calls to Enzyme's entries.
#ifndef ADC_ENZYME_EXPAND_H
#define ADC_ENZYME_EXPAND_H

#include "driver/driver.h"

void validate_expand(Context *context, const AdcRequest *request);
// Turns the calls that sample and observe into the sites that `find_models` looks for.
void define_choices(Compilation *compilation);
FunctionList site_targets(Compilation *compilation); // The functions that the sites are about.
// Gives the function of each site its body, and has the source's text declare and call them.
Output expand_sites(Compilation *compilation);

#endif
