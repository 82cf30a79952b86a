// evaluate.h: turns polynomials and footprints back into IR, ahead of the loop that they are of.
#ifndef ADC_OPT_EVALUATE_H
#define ADC_OPT_EVALUATE_H

#include "analysis/loops/footprint.h"
#include "ir/builder.h"

Value *evaluate_polynomial(Builder *b, Polynomial polynomial, const Type *type);
Value *evaluate_offset(Builder *b, Polynomial polynomial); // A ptrdiff_t, which wraps around.
// Whether it is at least zero, in a form that the analyses can read back.
Value *test_natural(Builder *b, Polynomial condition);

void measure_area(Builder *b, Footprint *footprint, Area *area); // Sets its start and end.
// Through how many strides one iteration's touches of those kinds reach, rounded up.
Value *measure_reach(Builder *b, Footprint *footprint, const Area *area, unsigned kinds);
Value *test_apart(Builder *b, Footprint *footprint, Area *first, Area *second);
// Whether what has been measured holds. Build it last.
Value *test_strides(Builder *b, const Footprint *footprint);

#endif
