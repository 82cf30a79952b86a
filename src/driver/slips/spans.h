// spans.h: the bytes of an array that a call surely touches, as far as that is foreseen.
//
// A span has no holes, so arrays that are interleaved never seem to overlap.
#ifndef ADC_DRIVER_SLIPS_SPANS_H
#define ADC_DRIVER_SLIPS_SPANS_H

#include "analysis/loops/polynomial.h"
#include "driver/slips/forecast.h"

// A read or a write of floats.
typedef struct {
    Visit visit;
    const Value *pointer;
    int time;       // Its place among the visits.
    const Op *nest; // The outermost loop or recursion on its path, or null.
    bool is_placed; // Its address is the array's plus an offset.
} FloatAccess;

typedef ARRAY(FloatAccess) FloatAccessList;

typedef struct {
    const Path *path;      // It holds where this is taken.
    Polynomial start, end; // In bytes from the array's pointer.
    bool is_known;
    bool is_whole;    // Nothing else is touched.
    bool is_one_pass; // No byte is touched twice.
} Span;

// Followed through the calls on the path.
Address address_along(const Path *path, const Value *pointer);

Span span_of(const Forecast *forecast, const FloatAccess *touch);
Span span_of_all(const Forecast *forecast, FloatAccessList touches);
Value *foresee_offset(const Forecast *forecast, Builder *b, const Path *path, Polynomial offset);

#endif
