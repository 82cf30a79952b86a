// flats.h: finds the code that really is flat where its author most likely means a slope.
//
// The derivative of such code is right for the program and wrong for the mathematics. No analysis
// can know what an author means, so this one gives up whenever it is in doubt.
#ifndef ADC_ANALYSIS_FLATS_FLATS_H
#define ADC_ANALYSIS_FLATS_FLATS_H

#include "analysis/activity/activity.h"

typedef enum {
    FLAT_SOLVER,      // An iteration may stop before its first step.
    FLAT_BISECTION,   // A bracket shrinks, and only comparisons see the equation.
    FLAT_THRESHOLD,   // A special case near a point lacks the formula's slope there.
    FLAT_CURVATURE,   // It has that slope, but lacks the second derivative.
    FLAT_TABLE,       // A table is read without interpolation.
    FLAT_FIXED_POINT, // Numbers are scaled to integers and back.
} FlatKind;

typedef struct {
    FlatKind kind;
    Op *op; // A comparison, the table's load, or the conversion to fixed point.
    // Of a test against a tolerance: the outcome that means "near", which is the flat one.
    bool near_outcome;
} Flat;

typedef ARRAY(Flat) FlatList;

// At most one for each place in the source.
FlatList find_flats(const Activity *activity);

const char *flat_message(FlatKind kind);
const char *flat_advice(FlatKind kind);

#endif
