// structure.h: writes functions out as a key, so that equal keys mean interchangeable functions.
#ifndef ADC_IR_STRUCTURE_H
#define ADC_IR_STRUCTURE_H

#include "ir/ir.h"
#include "support/pointer_map.h"

// Appends to `key` all that `clone_op` would copy of the functions, but for names, locations and
// origins. A struct that adc generated goes in by its layout, unless `known_records` maps it.
// Any other struct, and any function that is not listed, goes in by its address.
void append_structure(Context *context, MemoKey *key, FunctionList functions,
                      const PointerMap *known_records);

#endif
