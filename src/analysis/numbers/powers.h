// powers.h: how flat a product is where it is zero.
#ifndef ADC_ANALYSIS_NUMBERS_POWERS_H
#define ADC_ANALYSIS_NUMBERS_POWERS_H

#include "analysis/activity/activity.h"

// The highest power of one active factor in the value: 3 for x * y * x * x. A factor that is never
// negative counts twice, as it is at a minimum where it is zero.
double order_of_zero(const Activity *activity, const Value *value);

#endif
