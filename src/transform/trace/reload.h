// reload.h: has a flat log density read its latent values from their array, not from copies.
#ifndef ADC_TRANSFORM_TRACE_RELOAD_H
#define ADC_TRANSFORM_TRACE_RELOAD_H

#include "ir/ir.h"

// `latents` is an argument of the prepared function, and nothing writes what it points to.
void reload_latents(Module *module, Function *function, Value *latents);

#endif
