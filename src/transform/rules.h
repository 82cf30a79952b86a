// rules.h: the partial derivatives of pure ops.
//
// Scaling by a real is its own transpose, so a partial serves forward and reverse mode alike.
#ifndef ADC_TRANSFORM_RULES_H
#define ADC_TRANSFORM_RULES_H

#include "ir/builder.h"

// factor / divisor, negated if `is_negative`, and only where `condition` holds. Each may be null.
typedef struct {
    Value *factor, *divisor, *condition;
    bool is_negative;
    bool keeps_zero_seed, keeps_zero_factor; // That zero gives zero, whatever it meets.
} Partial;

bool has_partial(const Op *op, int operand);

// Builds d results[result] / d operands[operand] from the op's own operands and results.
Partial partial_of(Builder *b, const Op *op, int operand, int result);

// seed * partial, ignoring its condition. The seed may be in lanes.
Value *apply_partial(Builder *b, Partial partial, Value *seed, bool strong_zero);

#endif
