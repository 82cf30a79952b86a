// reuse.h: tapes once the cells that a nest of loops reads many times.
//
//     for i: for j: for k: sum += a[i * m + k] * ...     =>     saved_a[i][k], and not
//     saved_a[i][j][k]
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_REUSE_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_REUSE_H

#include "analysis/loops/polynomial.h"
#include "transform/derive/sweeps/changes.h"

// One of the source loops whose iterations read different cells.
typedef struct {
    const Op *loop;
    bool starts_at_lower; // Positions count from its own lower bound, and otherwise from `origin`.
    Polynomial origin, length;
} ReuseAxis;

// The other loops, from the load out to `nest`, only read the same cells again.
typedef struct {
    const Op *nest;
    ARRAY(ReuseAxis) axes; // Outermost first.
    double times;          // How often each cell is read, roughly.
} Reuse;

// Of a value of the forward sweep. Null unless it is a load that reads its cells several times.
const Reuse *find_reuse(const Sweep *sweep, Changes *changes, const Value *value);

// Builds the array, and what fills it. Returns the address of the value's cell, or null if it has
// replaced the value with one that is loaded ahead of the nest. The values that it adds to `wanted`
// have to be kept too.
Value *tape_reused(const Sweep *sweep, const Reuse *reuse, Value *value, const char *name,
                   ValueList *wanted);

// The product of two counts, or the largest size_t if that overflows.
Value *count_records(Builder *b, Value *records, Value *trips);

#endif
