// directions.h: runs a rule, which knows of one direction, once for each direction of a sweep.
//
// A shadow holds the directions side by side, so an array's derivatives are gathered into a buffer
// before each call and scattered afterwards. With one direction there is no loop and no buffer.
//
//   for each direction k:  buffer[i] = d_x[i * width + k];  rule(x, buffer);
//                          d_x[i * width + k] = buffer[i];
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_DIRECTIONS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_DIRECTIONS_H

#include "transform/derive/sweeps/runs.h"

// What a rule does with an array's shadow.
typedef enum { SHADOW_IS_READ, SHADOW_IS_ADDED_TO, SHADOW_IS_UPDATED } ShadowUse;

typedef struct {
    ArrayRuns shadow, buffer;
    ShadowUse use;
} GatheredShadow;

typedef struct {
    int width;
    Builder before, each; // Ahead of the loop, and within it.
    Value *direction;
    ARRAY(GatheredShadow) gathered;
} Directions;

// Once it is closed, `b` goes on after the loop.
Directions open_directions(Builder *b, int width);
void close_directions(Directions *directions); // Scatters what has been gathered.

// A variable for all the directions of a scalar's derivative, which start as those of `derivative`.
Value *derivative_variable(Directions *directions, const Type *type, Value *derivative);
Value *cell_for_direction(Directions *directions, Value *variable);

// Copies this direction of a shadow into the buffer, and notes that it has to be copied back.
void gather_direction(Directions *directions, GatheredShadow shadow);
// The same, with a buffer that lasts as the loop does. Gives what the rule should take. The shadow
// may be null at run time if `exists`, which may itself be null, is false.
ArrayRuns shadow_for_direction(Directions *directions, Builder *b, ArrayRuns shadow, ShadowUse use,
                               Value *exists);

#endif
