// trips.h: finds why a LOOP ends. It takes it that no variable wraps around.
#ifndef ADC_ANALYSIS_LOOPS_TRIPS_H
#define ADC_ANALYSIS_LOOPS_TRIPS_H

#include "ir/comparison.h"

// Why a LOOP ends: whenever it goes round again, a variable has moved toward a limit, and has been
// found short of that.
typedef struct {
    Carried carried;
    const Value *limit;
    long double step, offset; // How far it moves, and how far it has when it is compared.
    const Value *stride; // If this is set, those two count in it, and it is taken to be positive.
} Progress;

typedef ARRAY(Progress) ProgressList;

ProgressList loop_progress(Context *context, const Op *loop);

// After its first value, a variable of a LOOP that is not negative is at most `factor * limit`.
typedef struct {
    const Value *limit; // Null if nothing is known.
    long double factor;
} Ceiling;

Ceiling loop_ceiling(Context *context, Carried carried);

// How often it runs at most, if it tests a variable that it halves or doubles; else infinite.
long double geometric_trips(Context *context, const Op *loop);

bool is_cleared_in(const Value *tape, const Region *region); // By one of the region's own ops.
// The loops within `scope` over whose iterations the op's allocations add up, innermost first. They
// end at one that clears `tape`, which may be null.
ConstOpList repeating_loops(Context *context, const Op *op, const Region *scope, const Value *tape);

#endif
