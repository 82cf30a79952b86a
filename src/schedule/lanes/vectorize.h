// vectorize.h: runs the independent iterations of a derivative's loops side by side, in lanes.
#ifndef ADC_SCHEDULE_LANES_VECTORIZE_H
#define ADC_SCHEDULE_LANES_VECTORIZE_H

#include "transform/batch/spread.h"

// For a function that is simplified and will not be differentiated. The primal keeps every bit.
void vectorize_loops(Logic *logic, Function *function);
// Readies the draft of a loop that is known to be independent. Gives its estimated time in lanes,
// over that without.
double tune_draft(const Spread *spread);

#endif
