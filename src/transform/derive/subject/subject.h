// subject.h: makes an entry's program ready to differentiate, or says why that cannot be done.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_SUBJECT_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_SUBJECT_H

#include "transform/logic.h"

// The question is about the entry's arguments. Fails unless the derivative will be right.
const Subject *make_subject(Logic *logic, Function *entry, const Question *question);

#endif
