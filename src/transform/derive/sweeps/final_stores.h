// final_stores.h: the stores that a kernel can make after its reverse sweep, to spare a tape.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_FINAL_STORES_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_FINAL_STORES_H

#include "transform/derive/sweeps/sweep.h"

// Whether the scope is a kernel's body, in which only final stores may change what the load reads.
bool only_final_stores_reach(const Sweep *sweep, const Op *load);
void put_off_final_stores(const Sweep *sweep); // Once both sweeps are built.

#endif
