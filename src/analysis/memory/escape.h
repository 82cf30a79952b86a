// escape.h: whether C's scope for a stack array is long enough.
#ifndef ADC_ANALYSIS_MEMORY_ESCAPE_H
#define ADC_ANALYSIS_MEMORY_ESCAPE_H

#include "ir/ir.h"

// Whether the pointer to a stack array may be used after C's scope for the array has ended.
bool may_outlive_region(Context *context, const Op *op);
// The same for a copy of the array's function that is inlined, so that its body is a scope too.
bool may_outlive_inlined_body(Context *context, const Op *op);

#endif
