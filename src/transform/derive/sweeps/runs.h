// runs.h: arrays with gaps, such as a matrix with a leading dimension, and copies of them.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_RUNS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_RUNS_H

#include "ir/builder.h"

// `count` runs of `length` elements each. The integers are ptrdiff_t. Only the size of `stride`
// says how far apart the runs are: its sign is for a library to read, and packing keeps it.
typedef struct {
    Value *start, *count, *length, *stride;
} ArrayRuns;

// Negative sizes become zero, and runs that lie on top of each other become one.
ArrayRuns runs_from(Builder *b, Value *start, Value *count, Value *length, Value *stride);
ArrayRuns single_run(Builder *b, Value *start, Value *length);
Value *elements_in(Builder *b, ArrayRuns runs);                // A size_t.
ArrayRuns packed_at(Builder *b, ArrayRuns runs, Value *start); // The same elements with no gaps.

// Memory from the heap for a packed copy. `ir_free` takes its start.
ArrayRuns allocate_packed(Builder *b, ArrayRuns runs);
void copy_runs(Builder *b, ArrayRuns to, ArrayRuns from);
void copy_bytes(Builder *b, Value *to, Value *from, Value *bytes); // Either may be null for none.

// Into the body of a loop over the elements of two arrays of one shape, with the index of the
// element in each.
typedef struct {
    Builder b;
    Value *first, *second;
} ElementLoop;

ElementLoop loop_over_elements(Builder *b, ArrayRuns first, ArrayRuns second);

#endif
