// rounding.h: `(x + 0x1.8p52) - 0x1.8p52`, which is how numerical libraries write `rint(x)`.
// The amount may also be given the sign of x, as in `copysign(0x1p52, x)`.
#ifndef ADC_ANALYSIS_NUMBERS_ROUNDING_H
#define ADC_ANALYSIS_NUMBERS_ROUNDING_H

#include "ir/ir.h"

// Whether the op is the second step and `operand` the first, perhaps by way of a volatile variable.
bool completes_rounding(const Op *op, const Value *operand);

#endif
