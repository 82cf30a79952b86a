// bit_masks.h: the folds that vector code needs, once its lanes are scalars.
//
// A *mask* is an integer with all bits set if a condition holds, and none otherwise. A *pair* is an
// integer of 64 bits that was made of two *halves*, as when four floats are cast to two doubles.
#ifndef ADC_OPT_BIT_MASKS_H
#define ADC_OPT_BIT_MASKS_H

#include "opt/fold.h"

typedef struct {
    Value *condition; // Null if it is no mask.
    bool is_negated;  // The bits are set where that does not hold.
} BitMask;

Value *before_bit_casts(Value *value); // Before each cast that keeps all the bits.
BitMask bit_mask_of(Value *value);

// As the folds of fold.h. The first takes an op on integers, and the second a CONVERT.
Value *fold_masks_and_pairs(Builder *b, const Op *op);
Value *fold_half(Builder *b, const Op *op);

#endif
