// entries.h: finds the functions and the parameters that a request means.
#ifndef ADC_DRIVER_ENTRIES_H
#define ADC_DRIVER_ENTRIES_H

#include "adc/adc.h"
#include "frontend/directive.h"

bool asks_for_derivative(const AdcRequest *request);

// Those that -f names, or else those of the default rule. Fails if there are none, or if a name in
// the request means nothing.
FunctionList choose_entries(Module *module, const AdcRequest *request, DirectiveList options);

// Those of `names` that are parameters of the function, each once.
StringList parameters_among(Context *context, const Function *function, AdcStrings names);

// Fails, quoting the option, unless one of the entries has a parameter of that name.
void check_parameter(Context *context, FunctionList entries, const char *option, const char *name);

// The globals that `names` mean: those that are not parameters of the function.
GlobalList globals_among(const Module *module, const Function *function, AdcStrings names);

// Fails, with its refusal if it has one, unless the function has a body.
void require_body(Context *context, const Function *function);

// Quoted, for a message.
const char *list_function_names(Context *context, FunctionList functions);
// Fails unless each of the names that the option gave is a parameter of the function.
void require_parameters(Context *context, Function *function, const char *option, AdcStrings names);

#endif
