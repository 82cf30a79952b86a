// schedule.h: where binomial checkpointing puts its next snapshot.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SCHEDULE_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SCHEDULE_H

#include "ir/builder.h"

// Builds how many steps to take from a snapshot before making the next. `steps` lie between the
// snapshot and the last one to reverse, and there is room for `spare` more snapshots. Both are
// long. With none to spare, or one step to go, it is all of the steps.
Value *snapshot_stride(Builder *b, Value *steps, Value *spare);

#endif
