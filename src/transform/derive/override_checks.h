// override_checks.h: finds the calls for which a constant or a rule does not tell the whole story.
#ifndef ADC_TRANSFORM_DERIVE_OVERRIDE_CHECKS_H
#define ADC_TRANSFORM_DERIVE_OVERRIDE_CHECKS_H

#include "analysis/activity/activity.h"

// Fails if a rule cannot give a call's derivative. Warns of constants that may leave a stale one.
void check_overrides(const Activity *activity);

// Fails if the callee or its rule names a global that the program changes before the rule runs.
void check_rule_can_run_again(const Activity *activity, const Op *call, Function *rule,
                              const BitSet *changed);
// To follow other advice about a rule that cannot run again.
const char *split_rule_advice(Context *context, const Op *call);

#endif
