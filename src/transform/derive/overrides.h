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

// What a call through a pointer can run instead: a new function that calls this one by name.
Function *add_stand_in(Module *module, Function *function);
// The function whose derivative this one has been given, or null. It may be assigned to.
Function **stand_in_of(const Module *module, const Function *function);
Function *derived_in_place_of(const Module *module, Function *function); // That, or else itself.

// Gives their models to the calls that went through a pointer until the function was prepared.
void redirect_to_stand_ins(Module *module, const Function *function);

// What the user says a pointer parameter points to.
typedef struct {
    const char *parameter; // Or a route to a pointer within one, such as `p.k`.
    // Takes the same parameters, and gives a size_t that counts elements of the pointer's IR type.
    // If the size is wrong, it has a refusal.
    Function *length;
} ParameterSize;

typedef ARRAY(ParameterSize) ParameterSizeList;

ParameterSizeList *sizes_of(const Module *module, const Function *function);
// Of a parameter, or of a member behind one by any spelling of its path. Null if it is unknown.
Function *parameter_length(const Module *module, const Function *function, const char *path);
Function *length_at_position(const Module *module, const Function *function,
                             int position); // From 0.
// Builds the body of a ParameterSize's `length`, given the IR arguments of the function.
Value *compute_length(Builder *b, const Function *length, ValueList arguments);

#endif
