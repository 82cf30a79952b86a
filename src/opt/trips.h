// trips.h: bounds how often a loop runs.
#ifndef ADC_OPT_TRIPS_H
#define ADC_OPT_TRIPS_H

#include "opt/bounds.h"

// Infinite if there is no bound. `arguments` is as for `count_range`.
long double most_trips(Context *context, const Op *loop, const Range *arguments);

#endif
