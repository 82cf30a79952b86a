// truncate.h: the steps that make a function's variant for a narrower format.
#ifndef ADC_TRANSFORM_TRUNCATE_TRUNCATE_H
#define ADC_TRANSFORM_TRUNCATE_TRUNCATE_H

#include "transform/logic.h"

// ---- program.c ----

// `entry`, with all that it calls, in the format. It has the same signature, is internal, and is
// not prepared yet. Fails, with the chain of calls, where some of it cannot be narrowed. The Logic
// must have kept unprepared bodies from its start.
Function *truncate_program(Logic *logic, Function *entry, const Truncation *truncation);

// ---- variant.c ----

// The code that is truncated: with its variables promoted, but with no arithmetic folded.
Function *copy_as_written(Module *module, const Function *function);
Function *declare_truncated(Module *module, Function *function, const Truncation *truncation);
void define_truncated(Logic *logic, Function *function, const Truncation *truncation,
                      Function *variant);
// The function that the op hands to code that adc cannot see, as a comparison is to qsort; or null.
Function *callback_at(const Op *op, int position);

// ---- globals.c ----

// Whether it starts with, or leads to, ordinary values of a type that is encoded.
bool needs_encoding(Context *context, const Truncation *truncation, const Global *global);
Global *declare_encoded(Module *module, const Global *global, const Truncation *truncation);
void define_encoded(Logic *logic, const Global *global, const Truncation *truncation, Global *copy);

// ---- obstacles.c ----

typedef struct {
    const char *message; // Null if there is no obstacle.
    const char *advice;
    Location location;
    bool is_tolerated; // It is worth a warning, and the op can still run.
} Obstacle;

// Why the op's result would not be that of the narrow format.
Obstacle truncation_obstacle(Context *context, const Truncation *truncation, const Op *op);

#endif
