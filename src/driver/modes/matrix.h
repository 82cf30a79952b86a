// matrix.h: the steps that dense and sparse matrices share.
#ifndef ADC_DRIVER_MODES_MATRIX_H
#define ADC_DRIVER_MODES_MATRIX_H

#include "driver/modes/sides.h"

enum { USUAL_WIDTH = 8 }; // The directions of one sweep.

// ---- wide_sweeps.c: the derivative that gives a few columns or rows at a time ----

typedef struct {
    Logic *logic;
    const Sides *sides;
    Derivative derivative;
    Value *tape; // Has the shadows.
    Split split;
} WideSweeps;

// What is asked of that derivative. Unless it is split, one call gives all the directions.
Derivative wide_derivative(Module *module, const Derivative *matrix, Direction direction, int width,
                           bool is_split);
// Gives a shadow to each side that has no place in a flat array.
WideSweeps open_sweeps(Logic *logic, Builder *b, const Sides *sides, const Derivative *wide);
// These two give the function's result, or null.
Value *call_whole(Builder *b, WideSweeps *sweeps);
Value *call_first_pass(Builder *b, WideSweeps *sweeps);
void call_second_pass(Builder *b, const WideSweeps *sweeps);
void close_sweeps(Builder *b, const WideSweeps *sweeps);

// ---- gradient.c: a Hessian as the Jacobian of a gradient ----

// That Jacobian. Its function takes the Hessian's parameters and weights, and then the gradient.
Derivative jacobian_of_gradient(Logic *logic, const Derivative *hessian);
// Adds the draft's weights and then `gradient` to its primals, for that function.
void add_gradient_arguments(Draft *draft, const Derivative *hessian, Value *gradient);

#endif
