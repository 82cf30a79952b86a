// staging.h: tiles of shared memory that a kernel's reverse sweep fills again, in place of a tape.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_STAGING_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_STAGING_H

#include "transform/derive/sweeps/sweep.h"

// Starts each iteration of `again`, which reverses the loop, by filling the loop's tiles.
void restage_tiles(Sweep *sweep, const Op *loop, Op *again);
// The staging that gives the load's cell its value again in the reverse sweep, or null.
Staging *staging_behind(const Sweep *sweep, const Op *load);
// What `restage_tiles` has built runs only once the planner asks for it.
void use_staging(const Sweep *sweep, Staging *staging);

#endif
