// bounds.h: bounds the counts that size a tape, given bounds on a function's arguments.
#ifndef ADC_DRIVER_FREESTANDING_BOUNDS_H
#define ADC_DRIVER_FREESTANDING_BOUNDS_H

#include "opt/range.h"

// `arguments` has a range for each argument of the value's function, or is null.
Range count_range(const Value *value, const Range *arguments);
long double most_trips(const Op *loop, const Range *arguments); // Infinite for a LOOP.

#endif
