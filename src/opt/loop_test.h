// loop_test.h: recognises a LOOP whose number of iterations is known when it starts.
#ifndef ADC_OPT_LOOP_TEST_H
#define ADC_OPT_LOOP_TEST_H

#include "analysis/loops/range.h"
#include "opt/induction.h"

// The loop goes on while `tested`, which moves with an induction variable, has not got to `bound`.
typedef struct {
    Op *loop;
    Op *comparison;
    bool goes_on_if; // The comparison's outcome.
    // The IF on the comparison that holds nearly all of the body, as in a `while`; or null.
    Op *guard;
    int position; // Of the variable, among the carried values.
    Step step;
    Value *tested, *bound;
    Value *moved; // `tested` before it is converted: the variable, or that plus an invariant.
    bool is_downward;
    bool is_inclusive; // It also goes on at the bound.
    bool is_modular;   // It may wrap around on its way to being equal to the bound.
} LoopTest;

bool find_loop_test(Op *loop, LoopTest *test);

// Whether `moved` is the variable plus a constant.
bool find_tested_offset(const LoopTest *test, int64_t *offset);

#endif
