// extents.h: where the whole of an object starts and how long it is, so that it can be copied.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_EXTENTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_EXTENTS_H

#include "transform/derive/sweeps/sweep.h"

// Values of the forward sweep. If the object turns out not to exist, they are null and 0.
typedef struct {
    Value *memory;
    Value *shadow; // May be null, unless it has a shadow that holds pointers.
    Value *bytes;  // Null if adc cannot tell, and then nothing else is set.
    const char *name;
} WholeObject;

// `b` is where the forward sweep has come to the loop.
WholeObject whole_object(const Sweep *sweep, Builder *b, const Op *loop, int number);
const Type *sole_element(const Sweep *sweep, int object); // What it is an array of, or null.
const Type *element_of_object(const Object *object);      // In which the caller's array is counted.
// The place for a function like that of a --size, which the driver fills if it can.
Function **footprint_length(const Module *module, const Object *object);
const char *size_option(const Sweep *sweep, int object); // Null unless a --size is all it lacks.

#endif
