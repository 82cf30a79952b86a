// device_math.h: lowers a math op to a function of the target's device library.
#ifndef ADC_EMIT_DEVICE_MATH_H
#define ADC_EMIT_DEVICE_MATH_H

#include "emit/unit.h"

// Has the unit declare or define the function, once, and gives its name. `precision` is float or
// double. With `may_approximate`, it is the library's fast one if it has that.
const char *use_device_math(Unit *unit, Opcode code, const Type *precision, bool may_approximate);

#endif
