// snapshots.h: copies of the state that a checkpointed loop's iterations start from.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SNAPSHOTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SNAPSHOTS_H

#include "transform/derive/sweeps/state.h"

// Made in the forward sweep. A snapshot is a record, and a copy of each object.
struct Snapshots {
    int count;
    Value *records; // Each has the number of its step, and then the recorded variables.
    const LoopState *state;
    ARRAY(ObjectCopy) copies; // Of each of its objects: one for each snapshot, and one more.
    Value *steps;             // How many the loop took.
    Value *top;               // The last snapshot that the forward sweep made.
};

// Takes a buffer for them from the scope's tape. Fails if the loop cannot be run again from a
// snapshot.
Snapshots *allocate_snapshots(Sweep *sweep, Builder *b, const Op *loop, int count);

// A variable for each carried value, followed by one for its shadow if it carries that.
ValueList carried_variables(const Sweep *sweep, Builder *b, const Op *loop);
// Those of them that a record holds. Swapped pointers follow from the number of the step.
ValueList recorded_variables(const Sweep *sweep, const Op *loop, ValueList variables);

Value *snapshot_step(Builder *b, const Snapshots *snapshots, Value *slot); // A pointer to it.
void save_variables(Builder *b, const Snapshots *snapshots, Value *slot, ValueList variables);
void restore_variables(Builder *b, const Snapshots *snapshots, Value *slot, ValueList variables);
void save_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot);
void restore_memory(const Sweep *sweep, Builder *b, const Snapshots *snapshots, Value *slot);

// ---- schedule.c ----

// Builds how many steps to take from a snapshot before making the next. `steps` lie between the
// snapshot and the last one to reverse, and there is space for `spare` more snapshots. Both are
// long. With none to spare, or one step to go, it is all of the steps.
Value *snapshot_stride(Builder *b, Value *steps, Value *spare);

#endif
