// sides.h: the inputs and outputs of a derivative, as the numbered columns and rows of a matrix.
#ifndef ADC_DRIVER_MODES_SIDES_H
#define ADC_DRIVER_MODES_SIDES_H

#include "driver/modes/draft.h"

// A parameter, a global or the result.
typedef struct {
    const char *name;
    const Type *element;
    Value *count;  // Of elements.
    Value *primal; // Null unless it is memory that the caller sees.
    Value *shadow;
    bool is_input, is_output;
    int input_rank, output_rank;
} Side;

typedef struct {
    ARRAY(Side) all;
    Side **parameters; // By parameter, and `globals` by global; null for a constant.
    Side **globals;
    Side *result;
    Value *rows, *columns;
} Sides;

// Fails if one has no size, or is not plain data. `primals` has a value for each parameter.
Sides find_sides(Logic *logic, Builder *b, const Derivative *derivative, ValueList primals);
const Type *widest_input_type(const Module *module, const Derivative *derivative);

// Fails if the function takes input from a parameter that the defaults gave no columns.
void refuse_left_out_inputs(Context *context, const Derivative *derivative,
                            const Activity *activity);

// Builds a failure for when an output shares memory with another side.
void require_distinct_sides(Builder *b, const Sides *sides);

void clear_side(Builder *b, const Side *side, int width);

// Builds a visit to the shadow of each input float, or else each output float, in order.
typedef struct FloatVisitor FloatVisitor;
struct FloatVisitor {
    void (*visit)(const FloatVisitor *visitor, Builder *b, Value *shadow, Value *number);
};
void visit_floats(Builder *b, const Sides *sides, bool are_inputs, int width,
                  const FloatVisitor *visitor);

#endif
