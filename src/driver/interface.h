// interface.h: which parameters have shadows, from the prototype and the options alone.
#ifndef ADC_DRIVER_INTERFACE_H
#define ADC_DRIVER_INTERFACE_H

#include "adc/adc.h"
#include "driver/modes/modes.h"

// Whether the function has floating outputs and, unless they are named, floating inputs.
bool has_gradient(Context *context, const Function *function, const AdcRequest *request);

// The parameters and the globals of the derivative that the request asks of `function`. Fails if
// the options do not suit them, or leave no input or no output.
Derivative describe_derivative(Module *module, const AdcRequest *request, Function *function,
                               StringList scratch);

// The same for a function whose output is added later, so that it needs no input or output yet.
// Unless `are_inputs_named`, each floating parameter is an input.
Derivative describe_inputs(Module *module, const AdcRequest *request, Function *function,
                           StringList scratch, bool are_inputs_named);

#endif
