// variant.h: the batched variant of a function, which its batched callers call.
#ifndef ADC_TRANSFORM_BATCH_VARIANT_H
#define ADC_TRANSFORM_BATCH_VARIANT_H

#include "transform/logic.h"

// A recursive callee is called lane by lane, as its frames would be several times as large.
bool can_batch_call(Logic *logic, const Op *call);

Function *declare_batched(Module *module, BatchKey key);
void define_batched(Logic *logic, BatchKey key, Function *variant);

#endif
