// variants.h: the derivatives of one function of a subject, each of which the Logic makes once.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H

#include "transform/derive/subject/subject.h"
#include "transform/derive/twins.h"

typedef struct {
    const Subject *subject; // Its question says which way derivatives flow.
    Function *function;
    int width;
    bool strong_zero;
    bool spares_tape; // Varied floats are computed again at any cost, and no store is undone.
    bool is_pinned;   // All of its own arithmetic is OP_PINNED.
    bool is_result_unused, is_shadow_result_unused; // They are then left out.

    // These are for split derivatives.
    bool is_replayed; // The second pass may run again, so it leaves the tape as it found it.
    bool other_memory_overwritten;
    // Bit i: what argument i reaches may change between the passes. The last is also for the rest.
    uint64_t overwritten_arguments;
} DerivativeKey;

// In reverse, there is a seed for each active result, and the derivatives are an adjoint for each
// active argument, followed by its use flag if it has one. Forward, there is a seed for each
// active argument, and a tangent for each active result.
typedef enum {
    MODE_COMBINED,    // (arguments, seeds) -> (results, derivatives)
    MODE_SECOND_PASS, // (record, seeds) -> derivatives
} Mode;

// The first pass of a split derivative is (tape, arguments) -> (results, record), where a pointer
// with a shadow is followed by it.
const SubjectVariant *logic_augmented(Logic *logic, DerivativeKey key);
Function *logic_derivative(Logic *logic, DerivativeKey key, Mode mode);

// The bit of DerivativeKey.overwritten_arguments that stands for an argument.
uint64_t argument_bit(int position);

#endif
