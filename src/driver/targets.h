// targets.h: what a request says about the dialect and the GPU that output is for.
#ifndef ADC_DRIVER_TARGETS_H
#define ADC_DRIVER_TARGETS_H

#include "adc/adc.h"
#include "gpu/lower/device.h"

// Fails if its options do not suit its target.
void check_target_request(Context *context, const AdcRequest *request);
Target requested_target(const AdcRequest *request);
// Adds the flags that have a source of that dialect read as it would be for --arch.
void add_architecture_flags(Context *context, const AdcRequest *request, Dialect dialect,
                            StringList *flags);

// Null if the target is C.
Device *device_for(Logic *logic, const AdcRequest *request);
// Fails if code for a CPU has a kernel's ops.
void check_fit_for_cpu(Module *module, FunctionList functions);
// Fails if --private names what no generated function has.
void check_private_parameters(const Device *device);

#endif
