// sides.h: the inputs and outputs of a derivative, as the numbered columns and rows of a matrix.
#ifndef ADC_DRIVER_MODES_SIDES_H
#define ADC_DRIVER_MODES_SIDES_H

#include "driver/modes/modes.h"

typedef struct {
    PrimalList all; // Those that are inputs or outputs.
    Value **counts; // Of the elements of each, by number.
    Passed *passed; // Each primal's argument or address, and the shadow that is in use.
    Value *rows, *columns;
} Sides;

// Fails if one has no size, or is not plain data. The draft has a primal for each parameter.
Sides find_sides(Logic *logic, Draft *draft, const Derivative *derivative);

// Fails if the function takes input from a parameter that the defaults gave no columns, or
// subscripts what was taken for one struct.
void refuse_left_out_inputs(Context *context, const Derivative *derivative,
                            const Activity *activity);

// Builds a failure for when an output shares memory with another side.
void require_distinct_sides(Builder *b, const Sides *sides);

void clear_shadows(Builder *b, const Sides *sides, int width);

// Builds a visit to the shadow of each input float, or else each output float, in order.
typedef struct FloatVisitor FloatVisitor;
struct FloatVisitor {
    void (*visit)(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number);
};
void visit_floats(Builder *b, const Sides *sides, bool are_inputs, int width,
                  const FloatVisitor *visitor);

#endif
