// truncate.h: what `adc truncate` generates.
#ifndef ADC_DRIVER_TRUNCATE_H
#define ADC_DRIVER_TRUNCATE_H

#include "adc/adc.h"
#include "transform/logic.h"
#include "transform/truncate/truncation.h"

// Fails if the options of truncation are wrong whatever the files hold.
void check_truncate_request(Context *context, const AdcRequest *request);

// What the request asks for, with `to` as the format. Fails if that cannot be done.
Truncation requested_truncation(Context *context, const AdcRequest *request, const char *to);

// Fails unless mem mode can encode the format. An option has no location.
void check_slots(Context *context, const Truncation *truncation, Location location);

bool asks_for_precision(const AdcRequest *request); // For the report of `adc check`.

// Whether the entry reaches a value of a type that is narrowed.
bool narrows_anything(Module *module, Function *entry, const Truncation *truncation);
// Fails if it does not, and yet has floating values.
void require_narrowing(Module *module, Function *entry, const Truncation *truncation);

// The entry in the narrow format, and in mem mode the functions that encode and expand a value.
FunctionList build_truncated(Logic *logic, const AdcRequest *request, Function *entry,
                             const char *name);

#endif
