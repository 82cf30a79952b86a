// user_rules.h: gives a function the rules that the user has written for it.
#ifndef ADC_TRANSFORM_DERIVE_USER_RULES_H
#define ADC_TRANSFORM_DERIVE_USER_RULES_H

#include "transform/derive/signature.h"

// Each rule has the type that `rule_signature` gives it.
void set_jvp_rule(Module *module, Function *function, Function *rule);
void set_vjp_rule(Module *module, Function *function, Function *rule);
void set_split_rule(Module *module, Function *function, SplitRule rule);

const Type *split_tape_type(const SplitRule *rule); // Any pointer will do. Null if it has none.

// Has the rules that are set later run in place of the function, once for each call, even if it
// only takes and gives floating values.
void run_rules_in_place(Module *module, Function *function);

#endif
