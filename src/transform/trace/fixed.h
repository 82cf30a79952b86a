// fixed.h: proves that a model makes the same choices whatever their values are.
#ifndef ADC_TRANSFORM_TRACE_FIXED_H
#define ADC_TRANSFORM_TRACE_FIXED_H

#include "transform/trace/variant.h"

// Fails unless the model's arguments alone decide its choices, their order and their addresses.
void require_fixed_choices(Logic *logic, Function *model, const TraceStore *store);

#endif
