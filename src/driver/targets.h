// targets.h: what a request says about the dialect and the GPU that output is for.
#ifndef ADC_DRIVER_TARGETS_H
#define ADC_DRIVER_TARGETS_H

#include "adc/adc.h"
#include "gpu/device.h"

// Fails if its options do not suit its target.
void check_target_request(Context *context, const AdcRequest *request);
Target requested_target(const AdcRequest *request);

// Null if the target is C.
Device *device_for(Logic *logic, const AdcRequest *request);
// Fails if code for a CPU has a kernel's ops.
void check_fit_for_cpu(Module *module, FunctionList functions);
// Fails if --private names what no generated function has.
void check_private_parameters(const Device *device);

#endif
