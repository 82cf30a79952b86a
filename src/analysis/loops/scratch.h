// scratch.h: whether a loop's iterations pass anything to each other through an object.
#ifndef ADC_ANALYSIS_LOOPS_SCRATCH_H
#define ADC_ANALYSIS_LOOPS_SCRATCH_H

#include "analysis/activity/activity.h"
#include "analysis/loops/footprint.h"

// Whether no iteration reads from the object what an earlier one wrote.
bool is_scratch(const Activity *activity, const Op *loop, int object);
// Makes that the answer for the allocation's object, for a loop that a run-time test guards.
void take_for_scratch(Module *module, const Op *loop, const Op *allocation);

// Whether the object holds nothing that the program may read as the loop starts.
bool is_unset_before(const Activity *activity, const Op *loop, int object);

// Whether no iteration of a FOR touches a part of the object that another writes. If `conditions`
// is not null, the answer may rest on polynomials being at least zero, which are added to it.
bool is_partitioned(const Activity *activity, const Op *loop, int object,
                    PolynomialList *conditions);

#endif
