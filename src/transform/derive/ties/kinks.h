// kinks.h: has the kinks that lie on one surface all take the same side of it.
#ifndef ADC_TRANSFORM_DERIVE_TIES_KINKS_H
#define ADC_TRANSFORM_DERIVE_TIES_KINKS_H

#include "analysis/activity/activity.h"
#include "ir/clone.h"

// Grafts that side onto each `fabs`, `fmax` and the like. A test or a sign that takes the other
// side is entered in `beside`, with what it is on the right one. Returns whether it added any op.
bool align_kinks(const Activity *activity, const Function *function, ValueMap *beside);

// Gives each `fabs` slope 1 at 0, as the second derivative of |x| * |x| needs.
bool lean_magnitudes(const Activity *activity, const Function *function);

#endif
