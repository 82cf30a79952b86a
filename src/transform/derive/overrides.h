// overrides.h: writes into a module what the user says about derivatives, before it is prepared.
#ifndef ADC_TRANSFORM_DERIVE_OVERRIDES_H
#define ADC_TRANSFORM_DERIVE_OVERRIDES_H

#include "ir/builder.h"

// The global or member carries no derivative, nor does what it points to.
void make_global_constant(Module *module, Global *global);
void make_member_constant(Module *module, const Field *member);

// Has calls to `function` take their derivative from `model`, or from the library function `name`
// if that is null. Fails if there is no such function, or the two do not take the same arguments.
void set_model(Module *module, Function *function, Function *model, const char *name);

// Gives their models to the calls that went through a pointer until the function was prepared.
void redirect_to_stand_ins(Module *module, const Function *function);

// Builds the body of a ParameterSize's `length`, given the IR arguments of the function.
Value *compute_length(Builder *b, const Function *length, ValueList arguments);

#endif
