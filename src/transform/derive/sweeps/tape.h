// tape.h: builds the code that carries out a plan.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_TAPE_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_TAPE_H

#include "transform/derive/sweeps/plan.h"

// Afterwards the scope's reverse sweep uses only values that it can see.
void build_tape(const Sweep *sweep, Plan plan);

#endif
