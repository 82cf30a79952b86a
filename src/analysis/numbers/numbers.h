// numbers.h: what can be told of a number from the few ops that lead up to it.
#ifndef ADC_ANALYSIS_NUMBERS_NUMBERS_H
#define ADC_ANALYSIS_NUMBERS_NUMBERS_H

#include "ir/comparison.h"

// ---- decisions.c ----

// An op *decides* if its result jumps with the last bit of a floating operand.
//
// A C compiler may contract, reassociate or vectorise each copy of an expression in its own way. So
// two copies of a comparison, a subscript or a trip count that rests on one need not agree.
bool op_decides(const Op *op);
bool op_rounds(const Op *op);        // Its floating result depends on how it is compiled.
bool op_is_repeatable(const Op *op); // It is pure, and no decision.

// ---- rounding.c ----

// Numerical libraries write `rint(x)` as `(x + 0x1.8p52) - 0x1.8p52`. The amount may also be given
// the sign of x, as in `copysign(0x1p52, x)`.
//
// Whether the op is the second step and `operand` the first, perhaps by way of a volatile variable.
bool completes_rounding(const Op *op, const Value *operand);

// ---- signs.c ----

// The signs that a number may have are an estimate, for deciding where a guard is worth its cost:
// it takes a function's integer arguments for positive sizes, and ignores NaN and all underflow but
// that of an exponential.

// A sign is a number's order with respect to zero.
typedef enum {
    SIGN_NEGATIVE = ORDER_LESS,
    SIGN_ZERO = ORDER_EQUAL,
    SIGN_POSITIVE = ORDER_GREATER,
} Sign;

// Whether the operand may have that sign, given the branches that lead to its op.
bool may_have_sign(const Op *op, int operand, Sign sign);

static inline bool may_be_zero(const Op *op, int operand) {
    return may_have_sign(op, operand, SIGN_ZERO);
}

#endif
