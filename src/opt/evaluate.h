// evaluate.h: turns a polynomial back into IR, ahead of the loop whose accesses it bounds.
#ifndef ADC_OPT_EVALUATE_H
#define ADC_OPT_EVALUATE_H

#include "analysis/loops/polynomial.h"
#include "ir/builder.h"

bool is_known_before(Polynomial polynomial, const Op *loop);
Value *evaluate_polynomial_in(Builder *b, Polynomial polynomial, const Type *type);
// A size_t: the arithmetic is unsigned, since the accesses may never happen.
Value *evaluate_polynomial(Builder *b, Polynomial polynomial);

#endif
