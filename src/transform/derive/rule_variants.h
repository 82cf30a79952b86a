// rule_variants.h: specialises a rule for the shadows that one call has.
//
//   if (d_a) d_a[i] += x[i] * s;       d_a is null,
//   if (d_x) d_x[i] += a[i] * s;       d_x is not      =>     d_x[i] += a[i] * s;
#ifndef ADC_TRANSFORM_DERIVE_RULE_VARIANTS_H
#define ADC_TRANSFORM_DERIVE_RULE_VARIANTS_H

#include "ir/builder.h"
#include "support/bitset.h"
#include "transform/logic.h"

// What is known of the argument for one of a rule's parameters.
typedef enum { PRESENCE_UNKNOWN, PRESENCE_NULL, PRESENCE_CERTAIN } Presence;

typedef ARRAY(Presence) PresenceList;

typedef struct {
    Function *function;
    BitSet dropped; // The rule's parameters that it does not take, as it has no use for them.
} RuleVariant;

// Gives their outcome to the tests of the pointer against null, and leaves its other uses.
void fold_null_tests(Module *module, const Value *pointer, bool is_null);

// It is the rule itself if output cannot carry a copy of that.
const RuleVariant *logic_rule_variant(Logic *logic, Function *rule, PresenceList presences);
// `arguments` has one for each parameter of the rule, which may be null if that is dropped.
Op *call_rule_variant(Builder *b, const RuleVariant *variant, ValueList arguments);

#endif
