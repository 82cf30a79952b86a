// returns.h: the adjoint of a block copy, which returns the destination's adjoints to the source.
//
// The first of each pair is the destination's shadow, which is left zero. The second is the
// source's, or null if the adjoints are only to be dropped.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_RETURNS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_RETURNS_H

#include "transform/derive/cells.h"

// `kinds` is of CellKind. The pointers among them are cleared.
void return_elements(Builder *b, Block block, unsigned kinds, int width);
// For bytes of no known type. It fails at run time where both sides have an adjoint.
void return_bytes_from(Builder *b, Block block, Value *offset, int width);

#endif
