// scratch.h: whether a loop's iterations pass anything to each other through an object.
#ifndef ADC_ANALYSIS_LOOPS_SCRATCH_H
#define ADC_ANALYSIS_LOOPS_SCRATCH_H

#include "analysis/memory/effects.h"

// Whether no iteration reads from the object what an earlier one wrote.
bool is_scratch(const PointsTo *points_to, const EffectTable *effects, const Op *loop, int object);

// Whether each iteration of a FOR touches a part of the object that no other iteration does.
bool is_partitioned(const PointsTo *points_to, const EffectTable *effects, const Op *loop,
                    int object);

#endif
