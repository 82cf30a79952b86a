// partials.h: the steps from a subject's op to its tangent, with the guards that it needs.
//
// `op` is in the subject, and `copy` is what stands for it in the code that is being built.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_PARTIALS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_PARTIALS_H

#include "transform/derive/rules.h"
#include "transform/derive/subject/subject.h"

enum { MOST_ARITHMETIC_OPERANDS = 4 };

Partial chosen_partial(const Subject *subject, Builder *b, const Op *op, const Op *copy,
                       int operand, int result);
Partial guarded_partial(const Subject *subject, Partial partial, const Op *op, int operand);
Value *tangent_share(Builder *b, Partial partial, Value *tangent, bool strong_zero);
Value *add_tangents(Builder *b, Value *first, Value *second); // Any may be null.
// `tangents` has that of each operand. Any of them may be null, and so may `tangent`, the op's own.
Value *guarded_tangent(const Subject *subject, Builder *b, const Op *op, const Op *copy,
                       Value *const *tangents, Value *tangent);

#endif
