// vectorize.h: runs the independent iterations of a derivative's loops side by side, in lanes.
#ifndef ADC_TRANSFORM_LANES_VECTORIZE_H
#define ADC_TRANSFORM_LANES_VECTORIZE_H

#include "transform/logic.h"

// For a function that is simplified and will not be differentiated. The primal keeps every bit.
void vectorize_loops(Logic *logic, Function *function);

#endif
