// expand_copy.h: rewrites a small COPY or FILL as loads and stores of the scalars that it moves.
#ifndef ADC_OPT_EXPAND_COPY_H
#define ADC_OPT_EXPAND_COPY_H

#include "ir/builder.h"

bool can_expand_copy(const Op *op);
void expand_copy(Module *module, Op *op);

// Whether the bits of either scalar type can be held as the other without hiding a pointer in a
// float, and the value that does so.
bool can_reinterpret(const Type *from, const Type *to);
Value *ir_reinterpret(Builder *b, Value *value, const Type *type);

#endif
