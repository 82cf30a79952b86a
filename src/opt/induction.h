// induction.h: integers and pointers that a loop moves by the same amount in every iteration.
#ifndef ADC_OPT_INDUCTION_H
#define ADC_OPT_INDUCTION_H

#include "ir/builder.h"

typedef struct {
    Value *amount; // Defined outside the loop.
    bool is_subtracted;
} Step;

// Whether `next` is `argument` moved by such an amount.
bool find_step(const Op *loop, const Value *argument, const Value *next, Step *step);
// The step as a small signed number, or 0 if it is not one.
int64_t constant_step(Step step);

bool wraps_around(const Type *type); // An integer type in which passing the end is defined.
const Type *unsigned_type(const Builder *b, const Type *type); // At least as wide as int.

// Replaces an induction variable with `wide`, which has the same value in a type at least as wide.
void replace_with_wide(Builder *b, Value *argument, Value *wide);

#endif
