// truncate.h: the steps that make a function's variant for a narrower format.
#ifndef ADC_TRANSFORM_TRUNCATE_TRUNCATE_H
#define ADC_TRANSFORM_TRUNCATE_TRUNCATE_H

#include "transform/logic.h"
#include "transform/truncate/truncation.h"

// What is made of a function or a global is known to the Logic by this key.
#define TRUNCATION_KEY(source, truncation)                                                         \
    MEMO_KEY((uintptr_t)(source), (uint64_t)rounding_number((truncation)->rounding),               \
             (truncation)->from, (truncation)->mode, (truncation)->goes_through_f32,               \
             (truncation)->is_emulated)

// ---- program.c ----

// `entry`, with all that it calls, in the format. It has the same signature, is internal, and is
// not prepared yet. Fails, with the chain of calls, where some of it cannot be narrowed. The Logic
// must have kept unprepared bodies from its start.
Function *truncate_program(Logic *logic, Function *entry, const Truncation *truncation);

// ---- variant.c ----

// The code that is truncated: with its variables promoted, but with no arithmetic folded.
Function *copy_as_written(Module *module, const Function *function);
// For a function whose calls are all direct; `truncate_program` takes any.
Function *logic_truncated(Logic *logic, Function *function, const Truncation *truncation);
// The function that the op hands to code that adc cannot see, as a comparison is to qsort; or null.
Function *callback_at(const Op *op, int position);

// ---- globals.c ----

// Whether it starts with, or leads to, ordinary values of a type that is encoded.
bool needs_encoding(Context *context, const Truncation *truncation, const Global *global);
// A copy of a constant global, with its values encoded.
Global *logic_encoded(Logic *logic, const Global *global, const Truncation *truncation);

// ---- obstacles.c ----

typedef struct {
    const char *message; // Null if there is no obstacle.
    const char *advice;
    Location location;
    const char *option; // The one that the advice offers, or null.
    bool is_tolerated;  // It is worth a warning, and the op can still run.
} Obstacle;

// Why the op's result would not be that of the narrow format.
Obstacle truncation_obstacle(Context *context, const Truncation *truncation, const Op *op);

#endif
