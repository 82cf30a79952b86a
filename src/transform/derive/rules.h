// rules.h: the partial derivatives of pure ops.
//
// Scaling by a real is its own transpose, so a partial serves forward and reverse mode alike.
#ifndef ADC_TRANSFORM_DERIVE_RULES_H
#define ADC_TRANSFORM_DERIVE_RULES_H

#include "ir/builder.h"

// ---- partial.c ----

// factor / divisor, negated if `is_negative`, and only where `condition` holds. Each may be null.
typedef struct {
    Value *factor, *divisor, *condition;
    Value *second_factor; // It scales the seed last, as the factors' product may be out of range.
    bool is_negative;
    bool divides_last;                       // An adjoint meets the factors before the divisor.
    bool keeps_zero_seed, keeps_zero_factor; // That zero gives zero, whatever it meets.
} Partial;

// seed * partial, ignoring its condition. The seed may be in lanes.
Value *apply_partial(Builder *b, Partial partial, Value *seed, bool strong_zero);

// ---- rules.c ----

bool has_partial(const Op *op, int operand);

// Builds d results[result] / d operands[operand] from the op's own operands and results.
Partial partial_of(Builder *b, const Op *op, int operand, int result);

// ---- enzyme_rules.c ----

// In place of `partial_of`: the slopes that Enzyme chooses at kinks and at sqrt(0).
Partial enzyme_partial_of(Builder *b, const Op *op, int operand, int result);

#endif
