// sizes.h: builds bounds on a function's counts from what is known before it runs.
#ifndef ADC_GPU_LOWER_SIZES_H
#define ADC_GPU_LOWER_SIZES_H

#include "ir/clone.h"

// Start one with its first four members; `known` maps each numeric parameter to its value where
// the builder is.
typedef struct {
    Builder b;
    ValueMap known;
    // The host and the GPU may round floats differently, so the host allows for more than the GPU
    // does, and the GPU for more than it needs.
    int slack;
    int assumed_bound; // Of what is not known; 0 for none.
    PointerSet *unknown;
    PointerMap *extremes[2];
} Sizer;

// The value itself, if it is computed from the parameters and the launch's sizes alone; else null.
Value *known_value(Sizer *sizer, const Value *value);

// These give a long that is at least zero, or null if there is no bound. They take it that a count
// is not a product of negative numbers, so code that relies on them checks as it runs.
Value *greatest_count(Sizer *sizer, const Value *count);
Value *greatest_trips(Sizer *sizer, const Op *loop);

#endif
