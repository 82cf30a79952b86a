// compile.h: carries out a request.
#ifndef ADC_DRIVER_COMPILE_H
#define ADC_DRIVER_COMPILE_H

#include "adc/adc.h"
#include "support/diagnostic.h"

typedef struct {
    const char *source;
    const char *header; // Null if none was asked for.
} Output;

// Fails if the request is wrong whatever its files hold.
void check_request(Context *context, const AdcRequest *request);

Output compile_request(Context *context, const AdcRequest *request);

#endif
