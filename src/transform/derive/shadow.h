// shadow.h: where derivatives lie in shadow memory, for `width` directions at once.
//
// Every size and offset of a shadow is `width` times its primal's. A float's cell so holds one
// derivative for each direction, side by side, and a pointer's cell starts with its shadow pointer.
// A shadow pointer keeps its primal's type.
#ifndef ADC_TRANSFORM_DERIVE_SHADOW_H
#define ADC_TRANSFORM_DERIVE_SHADOW_H

#include "ir/builder.h"

// An integer's derivative is the bits of the derivative of the float that it holds. Several
// directions are lanes, whose count is rounded up to a power of two.
const Type *derivative_type(const Module *module, const Type *type, int width);
Value *spread_like(Builder *b, Value *scalar, const Value *like);
Value *one_direction(Builder *b, Value *derivative, int direction);
Value *is_nonzero(Builder *b, Value *derivative); // In any direction.

// The one floating type that a float, an array or a struct is wholly made of, or null.
const Type *sole_float(const Type *type);
// The type of an object that is the shadow of one of `type`.
const Type *shadow_object_type(TypeTable *types, const Type *type, int width);
Global *add_shadow_global(Module *module, const Global *global, Linkage linkage, int width);
Value *shadow_variable(Builder *b, const Type *type, const char *name, int width); // Not zeroed.
Value *widened(Builder *b, Value *count, int width);                               // count * width

Value *shadow_index(Builder *b, Value *shadow, Value *index, int width);
Value *shadow_field(Builder *b, Value *shadow, const Field *field, int width);

Value *direction_cell(Builder *b, Value *shadow, Value *direction); // Within a float's cell.

// The first three take a pointer to a scalar, and move values of that type in lanes.
Value *load_derivative(Builder *b, Value *shadow, int width);
void store_derivative(Builder *b, Value *shadow, Value *derivative, int width);
void add_derivative(Builder *b, Value *shadow, Value *derivative, int width);
void clear_shadow(Builder *b, Value *shadow, int width); // Of one object of its type.

#endif
