// logic.h: makes variants of functions on request, each one once.
#ifndef ADC_TRANSFORM_LOGIC_H
#define ADC_TRANSFORM_LOGIC_H

#include "opt/pipeline.h"

typedef struct Logic Logic;

// With `explain`, the transforms report their decisions as remarks.
Logic *logic_new(Module *module, OptimizationLevel level, bool explain);

// The function as the transforms see it: promoted, inlined and simplified. It must have a body.
Function *logic_prepared(Logic *logic, Function *function);

#endif
