// enzyme_rules.h: the slopes that Enzyme chooses at kinks and at sqrt(0), where they are not adc's.
#ifndef ADC_TRANSFORM_DERIVE_ENZYME_RULES_H
#define ADC_TRANSFORM_DERIVE_ENZYME_RULES_H

#include "transform/derive/partial.h"

// In place of `partial_of`.
Partial enzyme_partial_of(Builder *b, const Op *op, int operand, int result);

#endif
