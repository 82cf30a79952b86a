// derivatives.h: carries out a derivative command on one function.
#ifndef ADC_DRIVER_DERIVATIVES_H
#define ADC_DRIVER_DERIVATIVES_H

#include "adc/adc.h"
#include "driver/modes/modes.h"

// Fails if the options contradict each other or the command.
void check_derivative_options(Context *context, const AdcRequest *request);

// The exported functions. The parts of a split derivative are named after it.
FunctionList build_derivative(Logic *logic, const AdcRequest *request,
                              const Derivative *derivative);

#endif
