// trace.h: builds the functions that `adc trace` generates for a model.
#ifndef ADC_DRIVER_TRACE_TRACE_H
#define ADC_DRIVER_TRACE_TRACE_H

#include "adc/adc.h"
#include "transform/logic.h"
#include "transform/trace/store.h"

void check_trace_request(Context *context, const AdcRequest *request);

// The store of <adc/trace.h>. Fails if no file uses that header's macros.
const TraceStore *header_store(Module *module);

FunctionList build_traced(Logic *logic, const AdcRequest *request, const TraceStore *store,
                          Function *model, StringList scratch);

#endif
