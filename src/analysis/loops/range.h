// range.h: bounds on an integer value, from the few ops that lead up to it.
#ifndef ADC_ANALYSIS_LOOPS_RANGE_H
#define ADC_ANALYSIS_LOOPS_RANGE_H

#include "ir/ir.h"

// Both ends are included. A long double holds every integer of 64 bits.
typedef struct {
    long double low, high;
} Range;

Range type_range(const Type *type);
Range value_range(const Value *value); // Takes it that no signed operation has overflowed.
Range product_range(Range x, Range y);
bool range_fits(Range range, const Type *type);
long double integer_value(const Value *constant);

// Whether it is a product of a launch's sizes and positive constants, and so is positive.
bool is_launch_size(const Value *value);

// Whether a pure op is defined and raises no floating exception, for whatever operands it can get,
// so that it may run early.
bool is_always_defined(const Op *op);

#endif
