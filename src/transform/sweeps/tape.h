// tape.h: builds the code that carries out a plan.
#ifndef ADC_TRANSFORM_SWEEPS_TAPE_H
#define ADC_TRANSFORM_SWEEPS_TAPE_H

#include "transform/sweeps/plan.h"

// Afterwards the scope's reverse sweep uses only values that it can see.
void build_tape(const Sweep *sweep, Plan plan);

#endif
