// functions.h: the shapes of the graphs of the functions of <math.h> and <complex.h>.
#ifndef ADC_ANALYSIS_NUMBERS_FUNCTIONS_H
#define ADC_ANALYSIS_NUMBERS_FUNCTIONS_H

#include "ir/ir.h"

typedef enum {
    MATH_POLE_AT_ZERO = 1,  // The value is infinite at 0.
    MATH_POLE_AT_ONE = 2,   // The value is infinite at 1 and -1.
    MATH_STEEP_AT_ZERO = 4, // The value is finite at 0, and the slope is infinite.
    MATH_STEEP_AT_ONE = 8,  // The same where the domain ends, at 1 or -1.
    MATH_BRANCH_POINT = 16, // The same at some complex number.
    MATH_EXPONENTIAL = 32,  // It overflows for large arguments, and levels off for negative ones.
    MATH_OVERFLOWS = 64,    // It overflows for moderate arguments of either sign.
    MATH_LEVELS_OFF = 128,  // It is finite at both infinities.
    MATH_FLATTENS = 256,    // It grows without bound while its slope goes to zero.
    MATH_WHOLE = 512,       // It rounds to a whole number.
    MATH_JUMPS = 1024,      // It is discontinuous in some other way.
} MathTrait;

// A point with whole coordinates through which a graph rises, such as (1, 0) for the logarithm.
typedef struct {
    bool exists;
    int argument, result;
} Landmark;

// An op that has no row has none of these.
typedef struct {
    unsigned traits; // Of MathTrait.
    Landmark landmark;
    long double (*unary)(long double); // One of these two may compute it, to no exact last bit.
    long double (*binary)(long double, long double);
} MathFunction;

extern const MathFunction math_functions[OP_COUNT];

static inline bool has_any_trait(const Op *op, unsigned traits) {
    return (math_functions[op->code].traits & traits) != 0;
}

#endif
