// ties.h: gives a program the derivatives of its neighbourhood where two floats are exactly equal.
//
// The path that a program takes at a tie may be taken nowhere else, and then its derivative says
// nothing of the function. So each tie is broken, as if the inputs had moved a little, and the path
// that this gives is the *model* of the real one. The values stay the program's own: a model only
// lends its derivatives, through grafts, and only where it gives the same values.
#ifndef ADC_TRANSFORM_DERIVE_TIES_TIES_H
#define ADC_TRANSFORM_DERIVE_TIES_TIES_H

#include "analysis/activity/activity.h"

// Kinks cancel within one function, so this inlines the small callees that have one.
void inline_kinks(Module *module, Function *function);

// A shortcut that keeps its own derivative, as its general side cannot be run.
typedef struct {
    Op *test;
    const char *reason; // To go after "which".
} Holdout;

typedef struct {
    FunctionList changed; // To be prepared and analysed again.
    ARRAY(Holdout) holdouts;
} Breakage;

Breakage break_ties(const Activity *activity);

#endif
