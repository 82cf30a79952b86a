// models.h: finds the *generative* functions, which are those that may reach a site.
#ifndef ADC_TRANSFORM_TRACE_MODELS_H
#define ADC_TRANSFORM_TRACE_MODELS_H

#include "ir/ir.h"

// Gives each its `model`, and then lowers the sites of the function itself. Runs once, before any
// function is prepared.
void find_models(Module *module);

// The functions of the program that a call through a pointer may lead to.
FunctionList possible_callees(Module *module, const Op *call);

// A generative function that the call hands to code that adc cannot see, or null.
const Function *escaping_model(const Op *call);

#endif
