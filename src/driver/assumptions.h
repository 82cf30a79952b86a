// assumptions.h: gathers what output must assert of the machine that it is compiled for.
#ifndef ADC_DRIVER_ASSUMPTIONS_H
#define ADC_DRIVER_ASSUMPTIONS_H

#include "ir/module.h"

// Both add to the module's assumptions. Call the first before anything is inlined.
void note_source_assumptions(Module *module, FunctionList entries);
void note_code_assumptions(Module *module, FunctionList finished);

#endif
