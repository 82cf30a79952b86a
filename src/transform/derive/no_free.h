// no_free.h: copies of inactive functions that put off freeing what their callers can see.
#ifndef ADC_TRANSFORM_DERIVE_NO_FREE_H
#define ADC_TRANSFORM_DERIVE_NO_FREE_H

#include "transform/derive/subject/subject.h"

// Builds an inactive call like `call`, with these arguments, that frees nothing that outlives it
// until the tape is cleared.
Op *call_without_freeing(Logic *logic, const Subject *subject, Builder *b, const Op *call,
                         Value *tape, ValueList arguments);

// Has a direct call use the program's own function rather than a working copy of it.
void call_original(Module *module, Op *op);

#endif
