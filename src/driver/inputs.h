// inputs.h: lists the files that a request reads, each with its flags.
#ifndef ADC_DRIVER_INPUTS_H
#define ADC_DRIVER_INPUTS_H

#include "adc/adc.h"
#include "frontend/frontend.h"

// Fails if the compilation database is unusable, or lists a file that output would overwrite.
SourceInputList list_inputs(Context *context, const AdcRequest *request);

// What the output depends on. Fails if it would overwrite one of those files.
StringList list_files_read(const Module *module, const AdcRequest *request);

#endif
