// slice.h: the values of one function that a value is computed from.
#ifndef ADC_ANALYSIS_SLICE_H
#define ADC_ANALYSIS_SLICE_H

#include "ir/ir.h"

typedef enum {
    SLICE_FLOATS,  // What flows into a float as a float.
    SLICE_FACTORS, // Of those, what makes it zero by being zero, on some path.
    SLICE_CONTROL, // The integers, truth values and pointers behind a value.
} SliceKind;

// The root comes first and the nearest follow, up to a few hundred. Constants are left out. A slice
// passes through branches and loops, and from a call to its arguments, but not through memory. One
// of control does not go back to an earlier iteration.
ValueList slice_of(Context *context, Value *root, SliceKind kind);

// How many of the op's first operands are factors of its result: it is zero if one of them is.
int factor_count(const Op *op);

// The comparisons within a LOOP that decide whether it goes round again.
OpList exit_tests(Context *context, const Op *loop);
bool is_counted(Context *context, const Op *loop); // One of those is of integers or pointers.

#endif
