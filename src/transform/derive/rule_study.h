// rule_study.h: reads from the source of the user's rules what they ask of their callers.
#ifndef ADC_TRANSFORM_DERIVE_RULE_STUDY_H
#define ADC_TRANSFORM_DERIVE_RULE_STUDY_H

#include "transform/logic.h"

// Sets the ShadowNeed of the function's arguments, and tells its call model which arrays its body
// only reads. Does nothing unless it has rules for arrays.
void study_rules(Logic *logic, Function *function);

#endif
