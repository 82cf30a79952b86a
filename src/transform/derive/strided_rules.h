// strided_rules.h: has a rule for one direction work on a shadow that holds several.
//
// The copy scales each subscript of the shadow by the width. It is handed the address of one
// direction's first cell, and so needs neither a buffer nor the array's length.
//
//   d_x[i] += a[i] * s;      =>      d_x[i * width] += a[i] * s;
#ifndef ADC_TRANSFORM_DERIVE_STRIDED_RULES_H
#define ADC_TRANSFORM_DERIVE_STRIDED_RULES_H

#include "support/bitset.h"
#include "transform/logic.h"

// Whether adc can see every access through that parameter of a function, and can copy the function.
bool can_stride(Logic *logic, Function *function, int parameter);
Function *logic_strided(Logic *logic, Function *function, const BitSet *parameters, int width);

#endif
