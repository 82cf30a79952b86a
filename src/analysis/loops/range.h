// range.h: proves bounds on an integer value, from the few ops that lead up to it.
//
// They hold in every run in which no signed operation overflows, so rewrites may rest on them.
// bounds.h looks further, but only estimates.
#ifndef ADC_ANALYSIS_LOOPS_RANGE_H
#define ADC_ANALYSIS_LOOPS_RANGE_H

#include "ir/comparison.h"

// Both ends are included. A long double holds every integer of 64 bits.
typedef struct {
    long double low, high;
} Range;

typedef enum { LEAST, GREATEST } End;

static inline long double range_end(Range range, End end) {
    return end == GREATEST ? range.high : range.low;
}
Range type_range(const Type *type);
bool range_fits(Range range, const Type *type);
unsigned range_orders(Range x, Range y); // Each Order that a number in `x` may have to one in `y`.
// What the operator gives if its type is as wide as need be.
Range binary_range(Opcode code, Range x, Range y);
long double integer_value(const Value *constant);

Range value_range(const Value *value);
bool is_surely_at_least(const Value *value, int least); // It looks further than `value_range`.
// What bounds that end of `value` where the condition has that truth, or null.
const Value *limit_where(const Value *value, const Value *condition, bool truth, End end);

// Whether it is a product of a launch's sizes and positive constants, and so is positive.
bool is_launch_size(const Value *value);

// Whether a pure op is defined and raises no floating exception, for whatever operands it can get,
// so that it may run early.
bool is_always_defined(const Op *op);

#endif
