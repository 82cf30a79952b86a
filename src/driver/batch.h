// batch.h: the function that `adc batch` exports.
#ifndef ADC_DRIVER_BATCH_H
#define ADC_DRIVER_BATCH_H

#include "adc/adc.h"
#include "gpu/lower/device.h"

typedef struct {
    Function *function; // Has a signature, and is prepared.
    const char *name;
    StringList uniform; // Names of its parameters.
    int width;          // 0 for the default.
    bool is_parallel;
} BatchRequest;

void check_batch_request(Context *context, const AdcRequest *request);
Function *build_batch(Logic *logic, const BatchRequest *request);
// The same as a kernel, with a thread for each item.
Function *build_batch_kernel(Device *device, const BatchRequest *request, Strides *strides);

#endif
