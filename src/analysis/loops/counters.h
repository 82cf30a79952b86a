// counters.h: how a polynomial moves with the counters of the loops around it.
//
// One that is linear in a counter is least and greatest at the ends of the counter's range. Which
// end is which depends on the sign of the stride.
#ifndef ADC_ANALYSIS_LOOPS_COUNTERS_H
#define ADC_ANALYSIS_LOOPS_COUNTERS_H

#include "analysis/loops/polynomial.h"

// These two take any op. Only a FOR has a counter.
bool has_counter_of(Polynomial polynomial, const Op *loop);
Polynomial stride_in(Polynomial polynomial, const Op *loop); // Unknown unless it is linear.
// Whether it is modest, and its variables are the counters of loops or are known before the nest.
bool is_of_counters(Polynomial polynomial, const Op *nest);

// An offset in a FOR's first iteration, or else its last.
Polynomial at_end_of(Polynomial offset, const Op *loop, bool is_last);
// The least or the greatest that it gets in a FOR, if its stride has the sign that it seems to.
Polynomial extreme_over(Polynomial offset, const Op *loop, bool is_greatest);
// The same in the loops from the op out to `nest`. Unknown unless the result is known before those.
Polynomial extreme_within(Polynomial offset, const Op *op, const Op *nest, bool is_greatest);
// The same, but also unknown if it would rest on a guess: at a sign, or that no bound wraps.
Polynomial sure_extreme_within(Polynomial number, const Op *op, const Op *nest, bool is_greatest);

#endif
