// agreement.h: the test that a model gives the program's own value, to rounding.
#ifndef ADC_TRANSFORM_DERIVE_TIES_AGREEMENT_H
#define ADC_TRANSFORM_DERIVE_TIES_AGREEMENT_H

#include "transform/derive/ties/tie.h"

// The condition that both are finite and the same. It is null if they are known to differ.
Value *agrees(Tie *tie, Builder *b, Value *value, Value *model);

// `value`, with the derivative of `model` if they agree. If they cannot, it is `value` itself.
Value *with_model(Tie *tie, Builder *b, Value *value, Value *model);

#endif
