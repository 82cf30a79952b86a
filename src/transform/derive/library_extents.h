// library_extents.h: how far a call to a library's core reaches into each of its arrays.
#ifndef ADC_TRANSFORM_DERIVE_LIBRARY_EXTENTS_H
#define ADC_TRANSFORM_DERIVE_LIBRARY_EXTENTS_H

#include "analysis/loops/polynomial.h"
#include "transform/logic.h"

// Both are in terms of the call's operands.
typedef struct {
    Polynomial bytes;  // From the pointer to the end of the last run. It may be unknown.
    Polynomial stride; // The bytes are right only if this is not negative.
    bool is_vector;    // Only the stride of a vector may be negative in a valid call.
} CoreExtent;

CoreExtent core_extent(Logic *logic, const Op *call, int position);

#endif
