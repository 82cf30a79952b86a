// sizes.h: the values that are known before a function runs, in which its counts are bounded.
#ifndef ADC_GPU_LOWER_SIZES_H
#define ADC_GPU_LOWER_SIZES_H

#include "analysis/loops/bounds.h"
#include "ir/clone.h"

typedef struct {
    Estimator estimator; // It builds with `b`, and has to be the first member.
    Builder b;
    ValueMap known; // From each numeric parameter to its value where the builder is.
    // The host and the GPU may round floats differently, so the host allows for more than the GPU
    // does, and the GPU for more than it needs.
    int slack;
    PointerSet *unknown;
} Sizer;

Sizer new_sizer(Builder b, int slack, int assumed_bound); // Its caller fills `known`.

// The value itself, if it is computed from the parameters and the launch's sizes alone; else null.
Value *known_value(Sizer *sizer, const Value *value);

#endif
