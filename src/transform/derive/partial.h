// partial.h: one partial derivative, and how it scales a tangent or an adjoint.
#ifndef ADC_TRANSFORM_DERIVE_PARTIAL_H
#define ADC_TRANSFORM_DERIVE_PARTIAL_H

#include "ir/builder.h"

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

#endif
