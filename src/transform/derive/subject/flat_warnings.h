// flat_warnings.h: tells the user where the code is flat and a slope is most likely meant.
#ifndef ADC_TRANSFORM_DERIVE_SUBJECT_FLAT_WARNINGS_H
#define ADC_TRANSFORM_DERIVE_SUBJECT_FLAT_WARNINGS_H

#include "transform/derive/ties/ties.h"

// `order` is that of the derivative that the user asked for.
void warn_of_flats(const Activity *activity, int order);
void warn_of_shortcut(const Activity *activity, const Holdout *holdout);

#endif
