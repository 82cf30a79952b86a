// conversions.h: what `adc truncate --arrays` generates.
#ifndef ADC_DRIVER_CONVERSIONS_H
#define ADC_DRIVER_CONVERSIONS_H

#include "adc/adc.h"
#include "transform/logic.h"

// Fails unless there are arrays of the request's format to convert to and from.
void check_conversions_request(Context *context, const AdcRequest *request);

// The functions that pack and unpack arrays of that format, as MX blocks too if it has those.
FunctionList build_conversions(Logic *logic, const AdcRequest *request);

#endif
