// plan.h: chooses how each forward value that the reverse sweep needs gets there.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_PLAN_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_PLAN_H

#include "transform/derive/sweeps/reuse.h"

typedef struct {
    Value *value;
    const Reuse *reuse;
} ReusedLoad;

// Whatever is not kept is computed or loaded again.
typedef struct {
    ValueList kept;
    ARRAY(ReusedLoad) reused; // These are kept too, but once for each cell.
    OpList undone; // Source stores that the reverse sweep undoes, so that it can load again.
} Plan;

// Needs both sweeps of the current scope, with their anchors.
Plan plan_scope(const Sweep *sweep);

// The swept region whose forward region defines `value`, or null if the reverse sweep can see it as
// it is.
SweptRegion *region_hiding(const Sweep *sweep, const Value *value);

// The innermost swept region at or above this one that is a loop's body, or else the root. All the
// loops of a search have one home.
SweptRegion *home_of(SweptRegion *swept);

// Steps through the scope's reverse sweep from `scope->turn`, keeping each swept region's anchor
// current.
Op *next_in_reverse_sweep(const Sweep *sweep, Op *op);

// ---- undo.c ----

// `end` is after the reverse sweep. Returns the overwritten values, which have to be kept.
ValueList undo_stores(const Sweep *sweep, Builder *end, OpList stores);

// ---- tape.c ----

const char *memory_name(const Value *address); // Of the array, variable or member that it is in.

// Afterwards the scope's reverse sweep uses only values that it can see.
void build_tape(const Sweep *sweep, Builder *end, Plan plan);

#endif
