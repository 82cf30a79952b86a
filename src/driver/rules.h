// rules.h: what the driver does with the user's jvp, vjp and split rules.
#ifndef ADC_DRIVER_RULES_H
#define ADC_DRIVER_RULES_H

#include "frontend/directive.h"
#include "transform/derive/user_rules.h"
#include "transform/logic.h"

// `giver` ends the sentence "it does not have the signature that ...". `names` are the parameters'.
_Noreturn void fail_for_prototype(Module *module, const Function *function, const Type *expected,
                                  StringList names, const char *giver);
// Fails, showing the prototype that it expects, unless the rule has that.
void set_users_rule(Module *module, const BoundDirective *binding);
void study_users_rules(Logic *logic, BoundDirectiveList bindings);
// Gives the parameters of a gradient the sizes of the function's, if rules for arrays may need
// them.
void give_gradient_sizes(Module *module, Function *function, Function *gradient,
                         const Signature *signature);
// Chooses a width that the rules for arrays can serve, and a direction too unless the user has.
void fit_matrix_to_rules(Module *module, Derivative *derivative);

#endif
