// escape.h: whether C's scope for a stack array is long enough.
#ifndef ADC_EMIT_ESCAPE_H
#define ADC_EMIT_ESCAPE_H

#include "ir/ir.h"

// Whether the pointer that `op` gives may be used after the region of `op` has ended.
bool may_outlive_region(Context *context, const Op *op);

#endif
