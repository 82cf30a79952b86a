// step_size.h: estimates how many bytes one step of a long loop takes from the tape.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_STEP_SIZE_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_STEP_SIZE_H

#include "transform/derive/sweeps/segments/segments.h"

// Both are 64-bit unsigned integers. The estimate is `bytes`, and `bytes_per_cell` more for each
// cell of the loop's state: a nest of unknown length is taken to pass over that state.
typedef struct {
    Value *bytes, *bytes_per_cell;
} StepSize;

StepSize estimate_step_size(const Sweep *sweep, Builder *b, const LongLoop *loop); // Ahead of it.

#endif
