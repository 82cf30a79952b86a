// passes.h: the optimiser's passes. Each returns whether it changed the function.
//
// No pass changes the primal's floating arithmetic by a bit, or makes floating work run under a
// condition in which it did not, except those marked as being for after differentiation.
#ifndef ADC_OPT_PASSES_H
#define ADC_OPT_PASSES_H

#include "ir/ir.h"

// These three also take a function that a transform is still building: it may hold anchors, and use
// a value after the region that defines it.
bool promote_variables(Module *module, Function *function);   // Splits aggregates first.
bool merge_common_values(Module *module, Function *function); // Forwards memory too.
bool remove_dead_code(Module *module, Function *function);

bool split_variables(Module *module, Function *function);
bool forward_memory(Module *module, Function *function);
bool fold_operations(Module *module, Function *function);
bool inline_calls(Module *module, Function *function);

// Replaces a direct call with a copy of the callee's body.
void inline_call(Module *module, Op *call);

#endif
