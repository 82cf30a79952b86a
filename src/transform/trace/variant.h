// variant.h: builds the traced variants that the Logic caches.
#ifndef ADC_TRANSFORM_TRACE_VARIANT_H
#define ADC_TRANSFORM_TRACE_VARIANT_H

#include "transform/logic.h"

// The declared type of one of a variant's added parameters, or null if it has no such parameter.
const Type *extra_type(Module *module, const TraceKey *key, TraceExtra extra);
const char *extra_name(TraceExtra extra);
// `arguments`, and then those of `extras` that the variant takes.
ValueList with_extras(Module *module, const TraceKey *key, ValueList arguments,
                      Value *const extras[EXTRA_COUNT]);

// A variable for a log likelihood to be added to.
Value *new_sum(Builder *b, const char *name);

// Gives the model's sizes to a function that takes its parameters, and then some pointers.
void inherit_sizes(Module *module, Function *function, const Function *model);

// The variant starts as a copy of the model.
Function *declare_traced(Module *module, const TraceKey *key);
void define_traced(Logic *logic, const TraceKey *key, Function *variant);

#endif
