// rules.h: the partial derivatives of pure ops.
//
// Scaling by a real is its own transpose, so a partial serves forward and reverse mode alike.
#ifndef ADC_TRANSFORM_DERIVE_RULES_H
#define ADC_TRANSFORM_DERIVE_RULES_H

#include "transform/derive/partial.h"

bool has_partial(const Op *op, int operand);

// Builds d results[result] / d operands[operand] from the op's own operands and results.
Partial partial_of(Builder *b, const Op *op, int operand, int result);

#endif
