// kept.h: the memory that a library may use through a pointer that it got before the entry ran.
//
// What it is handed while the entry runs, `points_to.h` follows. Of the time before, adc knows what
// the other functions of its files hand to a library. Nothing says what went into a handle that the
// entry is given, so a call that acts on one may use any memory that is older than the entry's
// call.
#ifndef ADC_ANALYSIS_MEMORY_KEPT_H
#define ADC_ANALYSIS_MEMORY_KEPT_H

#include "analysis/memory/points_to.h"

// Notes which globals a library is handed in one function, and so may use when another calls it.
void mark_lent_globals(Module *module);
// Empty unless the opaque call is to a function that has no definition and may keep pointers.
BitSet kept_objects(const Module *module, const PointsTo *points_to, const Op *call);
bool is_read_only_argument(const Object *object); // It points to const.

#endif
