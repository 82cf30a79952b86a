// pipeline.h: the orders in which the passes run.
#ifndef ADC_OPT_PIPELINE_H
#define ADC_OPT_PIPELINE_H

#include "ir/ir.h"

typedef enum {
    OPTIMIZE_PLAIN, // -O0: locals become values and dead code goes; no more.
    OPTIMIZE_TUNED, // -O2
} OptimizationLevel;

// Makes a function ready to differentiate, in place. Its callees have been made ready already,
// except those that it is recursive with. When tuned, this inlines them where it pays.
void prepare_function(Module *module, Function *function, OptimizationLevel level);

// Tidies what a transform has built, in place. The result is not differentiated in reverse again,
// so float arithmetic may be hoisted out of loops.
void simplify_function(Module *module, Function *function, OptimizationLevel level);
// The part of that which leaves loops as they are.
void tidy_function(Module *module, Function *function, OptimizationLevel level);

// Leaves only the lanes that C compilers handle well as vectors.
// Afterwards no lanes are passed or returned, each value of lanes fits a vector, and only
// operators, conversions and selections compute on them. In a portable module no value has lanes at
// all. `functions` must include all callers of those that pass lanes.
// Unless the module has one size of vector, each function with lanes gets a narrow and a wide
// version. Code that is too long for that settles the module's size instead.
void legalize_lanes(Module *module, FunctionList functions, OptimizationLevel level);

// Too large to go over again for a small gain.
bool is_huge(const Function *function);

#endif
