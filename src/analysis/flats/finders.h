// finders.h: the tests for each kind of flat code.
#ifndef ADC_ANALYSIS_FLATS_FINDERS_H
#define ADC_ANALYSIS_FLATS_FINDERS_H

#include "analysis/flats/flats.h"
#include "analysis/flats/rehearsal.h"

// These are about the inequality that ends the route. They give a Flat with no op if all is well.
Flat find_early_stop(Rehearsal *rehearsal, Route route, int loop); // The loop's place on the route.
Flat find_threshold(Rehearsal *rehearsal, Route route);
// `loop` may also be a recursive call. A search that a later step makes good still has its kind.
Flat find_bisection(Rehearsal *rehearsal, Route route, int loop);

// The tables and fixed-point numbers.
FlatList find_quantized(const Activity *activity);

#endif
