// bounds.h: estimates how large a count or a loop can get, in order to reserve memory for it.
//
// range.h gives proofs, and these are not. They take it that a count does not wrap around, and
// symbolic ones that it is not made from negative numbers. So no rewrite may rest on them: code
// that uses the memory has to check, as it runs, that there is enough.
#ifndef ADC_ANALYSIS_LOOPS_BOUNDS_H
#define ADC_ANALYSIS_LOOPS_BOUNDS_H

#include "analysis/loops/range.h"
#include "analysis/loops/trips.h"
#include "support/pointer_map.h"

// ---- As numbers ----

// `arguments` has a range for each argument of the function, or is null.
Range estimate_range(Module *module, const Value *value, const Range *arguments);
// How often the loop's region runs at most; infinite if there is no bound.
long double estimate_trips(Module *module, const Op *loop, const Range *arguments);

// ---- As expressions ----

typedef struct Estimator Estimator;

// How a client builds bounds from the values that it has. A bound is a long, or null for none.
typedef struct {
    Value *(*exact)(Estimator *estimator, const Value *value); // The value itself.
    // For a value of which the analysis can say nothing.
    Value *(*other)(Estimator *estimator, const Value *value, End end);
    Value *(*float_steps)(Estimator *estimator, const Progress *way); // To reach its limit.
    // Arithmetic; OP_LT gives the lesser of the two, and OP_GT the greater.
    Value *(*combine)(Estimator *estimator, Opcode code, Value *x, Value *y);
} Symbols;

// Start one with its first three members.
struct Estimator {
    Module *module;
    const Symbols *symbols;
    int assumed_bound; // Of what is not known; 0 for none.
    const Range *arguments;
    PointerMap *bounds[2]; // By End.
    int depth;
};

Value *estimate_bound(Estimator *estimator, const Value *value, End end); // Null if it has none.
// These give a long that is at least zero, or null if there is no bound.
Value *greatest_count(Estimator *estimator, const Value *count);
Value *greatest_trips(Estimator *estimator, const Op *loop);

#endif
