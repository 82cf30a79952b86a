// signs.h: the signs that a number may have, from the few ops that lead up to it.
//
// This is an estimate, for deciding where a guard is worth its cost: it takes a function's integer
// arguments for positive sizes, and ignores NaN and all underflow but that of an exponential.
#ifndef ADC_ANALYSIS_NUMBERS_SIGNS_H
#define ADC_ANALYSIS_NUMBERS_SIGNS_H

#include "ir/ir.h"

typedef enum {
    SIGN_NEGATIVE = 1,
    SIGN_ZERO = 2,
    SIGN_POSITIVE = 4,
} Sign;

// Whether the operand may have that sign, given the branches that lead to its op.
bool may_have_sign(const Op *op, int operand, Sign sign);

static inline bool may_be_zero(const Op *op, int operand) {
    return may_have_sign(op, operand, SIGN_ZERO);
}

#endif
