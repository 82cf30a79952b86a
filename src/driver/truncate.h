// truncate.h: what `adc truncate` generates.
#ifndef ADC_DRIVER_TRUNCATE_H
#define ADC_DRIVER_TRUNCATE_H

#include "adc/adc.h"
#include "transform/logic.h"

// Fails if the options of truncation are wrong whatever the files hold.
void check_truncate_request(Context *context, const AdcRequest *request);

// What the request asks for, with `to` as the format. Fails if that cannot be done.
Truncation requested_truncation(Context *context, const AdcRequest *request, const char *to);

// The entry in the narrow format, and in mem mode the functions that encode and expand a value.
FunctionList build_truncated(Logic *logic, const AdcRequest *request, Function *entry,
                             const char *name);

#endif
