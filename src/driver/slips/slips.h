// slips.h: tests, at the start of a derivative, that its caller has kept the rules for shadows.
//
// A test never reads memory that the function might not, and stands ahead of all loops.
#ifndef ADC_DRIVER_SLIPS_SLIPS_H
#define ADC_DRIVER_SLIPS_SLIPS_H

#include "driver/slips/forecast.h"

// The next two add to the wrapper's draft, once its shadows are made.

// Fails where a pointer that derivatives are written through is its own shadow.
void require_own_shadows(const Forecast *forecast);
// Fails where a value passes between two names for one array, and its derivative cannot follow.
void require_no_overlap(const Forecast *forecast);

#endif
