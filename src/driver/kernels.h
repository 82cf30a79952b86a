// kernels.h: what a request may ask of code that was written for a GPU.
#ifndef ADC_DRIVER_KERNELS_H
#define ADC_DRIVER_KERNELS_H

#include "adc/adc.h"
#include "ir/ir.h"

// Fails if the command or an option makes no sense for a kernel, or if the entry is no kernel and
// makes sense only within one.
void check_kernel_request(Module *module, const AdcRequest *request, Function *entry);

#endif
