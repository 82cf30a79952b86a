// library_rules.h: gives the cores of a library their rules, and puts adapters in place of its
// routines. frontend/libraries/routines.h says what those are.
#ifndef ADC_TRANSFORM_DERIVE_LIBRARY_RULES_H
#define ADC_TRANSFORM_DERIVE_LIBRARY_RULES_H

#include "ir/ir.h"

typedef struct {
    Function *tangent, *reverse;
    // Takes the core's arguments, and only calls `adc_array(start, count, length, stride)`.
    Function *arrays;
} LibraryRules;

const LibraryRules *library_rules_of(const Module *module, const Function *function); // Or null.
bool is_core_call(const Module *module, const Op *op);
bool describes_array(const Op *op); // It is a call to `adc_array`.

// The position among a call's operands of the function's parameter of that name, or 0.
int position_of_parameter(const Function *function, const char *name);

void set_library_rules(Module *module, Function *core, Function *tangent, Function *reverse);
// Has the program's calls to the routine run the adapter, unless the user has said otherwise.
void adapt_routine(Module *module, Function *routine, Function *adapter);

#endif
