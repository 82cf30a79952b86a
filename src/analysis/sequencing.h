// sequencing.h: warns where a result rests on an order of evaluation that C leaves open.
#ifndef ADC_ANALYSIS_SEQUENCING_H
#define ADC_ANALYSIS_SEQUENCING_H

#include "ir/module.h"

// In all that the entries reach. The module is as the frontend gave it, so that an op's operands
// are still the trees of its subexpressions.
void warn_of_open_order(Module *module, FunctionList entries);

#endif
