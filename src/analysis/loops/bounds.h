// bounds.h: bounds the counts that size a tape, given bounds on a function's arguments.
#ifndef ADC_ANALYSIS_LOOPS_BOUNDS_H
#define ADC_ANALYSIS_LOOPS_BOUNDS_H

#include "analysis/loops/range.h"

// `arguments` has a range for each argument of the value's function, or is null.
Range count_range(const Value *value, const Range *arguments);

bool is_chosen(const Value *value);                       // It comes from an IF or a SELECT.
const Value *chosen_way(const Value *choice, bool truth); // What it is, given its condition.
bool is_ordering(const Op *op);                           // <, <=, > or >=
int lesser_operand(const Op *ordering, bool truth);       // Its position, given the outcome.

#endif
