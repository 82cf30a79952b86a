// tape.h: builds the code that carries out a plan.
#ifndef ADC_TRANSFORM_REVERSE_TAPE_H
#define ADC_TRANSFORM_REVERSE_TAPE_H

#include "transform/reverse/plan.h"

// Afterwards the scope's reverse sweep uses only values that it can see.
void build_tape(const Sweep *sweep, Plan plan);

#endif
