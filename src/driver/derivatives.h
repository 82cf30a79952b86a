// derivatives.h: carries out a derivative command on one function.
#ifndef ADC_DRIVER_DERIVATIVES_H
#define ADC_DRIVER_DERIVATIVES_H

#include "adc/adc.h"
#include "transform/logic.h"

// Fails if the options contradict each other or the command.
void check_derivative_options(Context *context, const AdcRequest *request);

// The exported functions, named `name` or, for the parts of a split derivative, after it.
FunctionList generate_derivative(Logic *logic, const AdcRequest *request, Function *function,
                                 const char *name, StringList scratch);

#endif
