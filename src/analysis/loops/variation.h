// variation.h: along which axes of a kernel's launch a value may differ from thread to thread.
#ifndef ADC_ANALYSIS_LOOPS_VARIATION_H
#define ADC_ANALYSIS_LOOPS_VARIATION_H

#include "analysis/memory/points_to.h"

enum { AXIS_COUNT = 3 };

// A set: bit i is axis i within a block, and bit i + AXIS_COUNT is that axis of the grid.
typedef enum {
    AXES_NONE = 0,
    AXES_OF_ROW = 1,
    AXES_OF_BLOCK = 7,
    AXES_OF_GRID = 56,
    AXES_ALL = 63
} Axes;

Axes axis_of(const Value *value); // None unless it is a thread's or a block's index.
Axes axes_read_by(const Function *kernel);

typedef struct Variation Variation;

// Numbers the kernel, and holds until it changes. It is taken to have no data race.
const Variation *analyze_variation(Module *module, Function *kernel);
const PointsTo *variation_points_to(const Variation *variation);

Axes value_variation(const Variation *variation, const Value *value);
// Along these axes threads may disagree on whether, or how often, the region runs.
Axes control_variation(const Variation *variation, const Region *region);
// Of the one op that owns it.
Axes own_control_variation(const Variation *variation, const Op *owner);

// The axes along which other threads see the memory: none, the block's, or all.
Axes object_audience(const Object *object);
Axes audience_of(const Variation *variation, const Value *pointer);

bool op_has_barrier(const Op *op);  // It is one, or holds one. A warp's counts here.
bool waits_for_block(const Op *op); // The same, but a warp's does not count.
// Whether a thread always passes a block's barrier between two different ops, in either order.
bool barrier_separates(const Op *first, const Op *second);
// Whether a thread that runs the op passes a barrier in that same iteration of the loop around it.
bool passes_barrier_within(const Op *op, const Op *loop);

#endif
