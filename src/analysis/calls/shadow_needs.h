// shadow_needs.h: whether a function's rule can do without the shadow of a constant array.
#ifndef ADC_ANALYSIS_CALLS_SHADOW_NEEDS_H
#define ADC_ANALYSIS_CALLS_SHADOW_NEEDS_H

#include "analysis/activity/graph.h"

typedef enum {
    SHADOW_REQUIRED,  // The rule uses it without a test, so even a constant must have one.
    SHADOW_PREFERRED, // adc cannot tell. A constant gets one if it can have one, and else null.
    SHADOW_OPTIONAL,  // The rule tests it against null, which is what a constant gets.
} ShadowNeed;

// Of the argument at that position among a call's operands, for the rule that serves the direction.
// It may be assigned to.
ShadowNeed *shadow_need(const Module *module, const Function *function, Direction direction,
                        int position);

#endif
