// induction.h: integers and pointers that a loop moves by the same amount in every iteration.
#ifndef ADC_OPT_INDUCTION_H
#define ADC_OPT_INDUCTION_H

#include "analysis/loops/range.h"
#include "ir/builder.h"

typedef struct {
    Value *amount; // Defined outside the loop.
    bool is_subtracted;
} LoopStep;

// Whether `next` is `argument` moved by such an amount.
bool find_step(const Op *loop, const Value *argument, const Value *next, LoopStep *step);
// The step as a small signed number, or 0 if it is not one.
int64_t constant_step(LoopStep step);

bool wraps_around(const Type *type); // An integer type in which passing the end is defined.
const Type *unsigned_type(const Builder *b, const Type *type); // At least as wide as int.

// Replaces an induction variable with `wide`, which has the same value in a type at least as wide.
void replace_with_wide(Builder *b, Value *argument, Value *wide);

// ---- loop_test.c: a LOOP whose number of iterations is known when it starts ----

// The loop goes on while `tested`, which moves with an induction variable, has not got to `bound`.
typedef struct {
    Op *loop;
    Op *comparison;
    bool goes_on_if; // The comparison's outcome.
    // The IF on the comparison that holds nearly all of the body, as in a `while`; or null.
    Op *guard;
    Carried variable;
    LoopStep step;
    Value *tested, *bound;
    Value *moved;    // `tested` before it is converted: the variable, or that plus an invariant.
    bool has_offset; // `moved` is the variable plus a constant, which is `offset`.
    int64_t offset;
    bool may_wrap; // `moved` or `tested` has a type that wraps around.
    bool is_downward;
    bool is_inclusive; // It also goes on at the bound.
    bool is_modular;   // It may wrap around on its way to being equal to the bound.
} LoopTest;

bool find_loop_test(Op *loop, LoopTest *test);

#endif
