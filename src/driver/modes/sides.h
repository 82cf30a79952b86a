// sides.h: the inputs and outputs of a derivative, as the numbered columns and rows of a matrix.
#ifndef ADC_DRIVER_MODES_SIDES_H
#define ADC_DRIVER_MODES_SIDES_H

#include "driver/modes/modes.h"

typedef struct {
    PrimalList all; // Those that are inputs or outputs.
    Value **counts; // Of the elements of each, by number.
    Passed *passed; // Each primal's argument or address, and the shadow that is in use.
    bool *is_flat;  // Whether its shadow lies in a flat array: see below.
    Value *rows, *columns;
} Sides;

static inline bool is_at_most(const Value *count, int64_t limit) { // It is a constant that is.
    return count->kind == VALUE_INTEGER && count->integer <= limit;
}

// Fails if one has no size, or is not plain data. The draft has a primal for each parameter.
Sides find_sides(Logic *logic, Draft *draft, const Derivative *derivative);

// Fails if the function takes input from a parameter that the defaults gave no columns, or
// subscripts what was taken for one struct.
void refuse_left_out_inputs(Context *context, const Derivative *derivative,
                            const Activity *activity);

// Builds a failure for when an output shares memory with another side.
void require_distinct_sides(Builder *b, const Sides *sides);

void clear_side(Builder *b, const Sides *sides, const Primal *side, int width); // Its shadow.
void clear_shadows(Builder *b, const Sides *sides, int width); // Those that are not flat.

// Builds a visit to the shadow of each input float, or else each output float, in order. It passes
// over the flat ones.
typedef struct FloatVisitor FloatVisitor;
struct FloatVisitor {
    void (*visit)(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number);
};
void visit_floats(Builder *b, const Sides *sides, bool are_inputs, int width,
                  const FloatVisitor *visitor);

// A *flat array* has `width` derivatives for each column, or else for each row. A side that is laid
// out alike can have its shadow there, and the other two functions copy the rest.
void share_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width);
void copy_from_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width);
void copy_to_flat_array(Builder *b, const Sides *sides, bool are_inputs, Value *flat, int width);

#endif
