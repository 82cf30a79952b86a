// nearness.h: recognises the comparisons that ask whether a distance is within a tolerance.
#ifndef ADC_ANALYSIS_FLATS_NEARNESS_H
#define ADC_ANALYSIS_FLATS_NEARNESS_H

#include "analysis/flats/terms.h"

// An inequality between floats, as it ran.
typedef struct {
    const Op *op;
    Term *lesser, *greater; // If it holds.
} Inequality;

typedef ARRAY(Inequality) InequalityList;

typedef struct {
    Term *distance; // Null if the inequality is about something else.
    bool near_outcome;
} Nearness;

bool is_inequality(const Op *op); // `signbit(x)` counts as `x < 0`.
bool is_float_equality(const Op *op);
bool is_tolerance_size(long double number);
Nearness nearness_of(Inequality inequality);

// What must be zero for a distance to be.
typedef struct {
    TermList terms;
    // The distance is a norm, or one of `others` bounds it from the other side. So it is near at a
    // point, and not on a whole side of one as in a clamp.
    bool is_two_sided;
} Roots;

Roots roots_of(Context *context, Inequality test, InequalityList others);

#endif
