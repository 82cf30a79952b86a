// overrides.h: writes into a module what the user says about derivatives, before it is prepared.
#ifndef ADC_TRANSFORM_OVERRIDES_H
#define ADC_TRANSFORM_OVERRIDES_H

#include "ir/module.h"

// The member carries no derivative, nor does what it points to.
void make_member_constant(Module *module, const Field *member);

// Fails unless `rule` has the signature that the command for `derivation` would give `function`.
void set_rule(Module *module, Function *function, Derivation derivation, Function *rule);

// Has calls to `function` take their derivative from `model`, or from the library function `name`
// if that is null. Fails if there is no such function, or the two do not take the same arguments.
void set_model(Module *module, Function *function, Function *model, const char *name);

#endif
