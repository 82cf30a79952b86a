// models.h: finds the *generative* functions, which are those that may reach a site.
#ifndef ADC_TRANSFORM_TRACE_MODELS_H
#define ADC_TRANSFORM_TRACE_MODELS_H

#include "ir/ir.h"

// Keeps a copy of each, its *model*, and then lowers the sites of the function itself. Runs once,
// before any function is prepared.
void find_models(Module *module);
bool has_model(const Module *module, const Function *function);
// Its model; or itself, if it has none or has no body.
const Function *with_sites(const Module *module, const Function *function);

// The functions of the program that a call through a pointer may lead to.
FunctionList possible_callees(Module *module, const Op *call);

// A generative function that the call hands to code that adc cannot see, or null.
const Function *escaping_model(const Module *module, const Op *call);

#endif
