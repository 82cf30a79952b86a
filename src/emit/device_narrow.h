// device_narrow.h: lowers the ops of narrow formats to a GPU's own conversions.
#ifndef ADC_EMIT_DEVICE_NARROW_H
#define ADC_EMIT_DEVICE_NARROW_H

#include "emit/unit.h"

// The definition of the op's helper, or null if the target leaves it to software. Has the unit use
// what that needs.
const char *native_narrowing(Unit *unit, Narrowing narrowing);

#endif
