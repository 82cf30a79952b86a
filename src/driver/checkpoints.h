// checkpoints.h: finds the loops that --checkpoint and ADC_CHECKPOINT mean.
#ifndef ADC_DRIVER_CHECKPOINTS_H
#define ADC_DRIVER_CHECKPOINTS_H

#include "adc/adc.h"
#include "ir/module.h"

// Fails if an option is malformed.
void check_checkpoints(Context *context, const AdcRequest *request);

// Fills `module->checkpoints`, and removes the annotations from the code. Fails if one of either
// has no loop. No function has been prepared yet.
void find_checkpoints(Module *module, const AdcRequest *request);

#endif
