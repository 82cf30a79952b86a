// legalize_lanes.h: leaves only the lanes that C compilers handle well as vectors.
#ifndef ADC_OPT_LEGALIZE_LANES_H
#define ADC_OPT_LEGALIZE_LANES_H

#include "opt/pipeline.h"

// Afterwards no lanes are passed or returned, each value of lanes fits a vector, and only
// operators, conversions and selections compute on them. In a portable module no value has lanes at
// all. `functions` must include all callers of those that pass lanes.
void legalize_lanes(Module *module, FunctionList functions, OptimizationLevel level);

// The step of that which cuts one function's values into pieces. Returns whether it had lanes.
bool split_lanes(Module *module, Function *function);

#endif
