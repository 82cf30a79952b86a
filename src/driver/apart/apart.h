// apart.h: one test at a derivative's entry, of whether the caller's arrays are apart.
//
// Any two arrays from outside may be one, so a write to either makes the reverse sweep tape what is
// read from both. Nearly always they are apart, and a version that knows it needs no such tape:
//
//   f_grad(n, x, d_x, y, d_y)
//       if (adc_apart(y, 0, 8 * n, x, 0, 8 * n)) f_grad_apart(...); else f_grad_overlapping(...);
//
// `plan.c` finds the arrays that have hulls, `test.c` builds the test, and `versions.c` builds both
// versions and sees whether the first gains anything. `restrict.c` tells that one's optimiser.
#ifndef ADC_DRIVER_APART_APART_H
#define ADC_DRIVER_APART_APART_H

#include "driver/slips/slips.h"

// ---- plan.c ----

// An outside object whose bytes can be bounded at entry.
typedef struct {
    int object;
    ArrayBounds hull;
    ArrayBounds table; // Of rows: which of their pointers the call reads.
    // Where there is no hull: a --size, or else null for a whole global; and the array's pointer.
    Function *length;
    ByteBound start;
    bool is_written;
} BoundedArray;

typedef struct {
    const Forecast *forecast;
    ARRAY(BoundedArray) arrays;
    Separation separation; // What holds if they pass the test.
} EntryTest;

// Null if no test could spare a loop anything.
const EntryTest *plan_entry_test(Wrapper *wrapper);

// ---- test.c ----

typedef struct {
    Value *are_apart;
    ValueList pointers; // By array: a `void *`, which may be null if the call does not use it.
} TestOutcome;

// Adds to the draft of the wrapper that the test was planned for.
TestOutcome build_entry_test(const EntryTest *test);

// ---- restrict.c ----

// For the draft of a version that has a separation.
void restrict_parameters(Wrapper *wrapper);
// Gives the version of that wrapper a `restrict` parameter in place of each member that can have
// one, and builds the arguments for those.
ValueList pass_member_pointers(Builder *b, const EntryTest *test, TestOutcome outcome,
                               const Wrapper *apart, Function *version);

#endif
