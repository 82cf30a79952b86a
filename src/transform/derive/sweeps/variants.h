// variants.h: the derivatives of one function of a subject, each of which the Logic makes once.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_VARIANTS_H

#include "transform/derive/subject/subject.h"

typedef struct {
    const Subject *subject; // Its question says which way derivatives flow.
    Function *function;
    int width;
    bool strong_zero;
    bool atomic_add; // In reverse: other threads may add to the shadows that it does not own.
    bool is_pinned;  // All of its own arithmetic is OP_PINNED.
    bool is_result_unused, is_shadow_result_unused; // They are then left out.

    // These are for split derivatives.
    bool is_replayed; // The second pass may run again, so it leaves the tape as it found it.
    bool other_memory_overwritten;
    // Bit i: what argument i reaches may change between the passes. The last is also for the rest.
    uint64_t overwritten_arguments;
} DerivativeKey;

// The first pass of a split derivative: (tape, arguments) -> (results, record), where a pointer
// with a shadow is followed by it.
typedef struct {
    Function *function;
    const Type *record;
    Function *second_pass;
} Augmented;

// In reverse, there is a seed for each active result, and the derivatives are an adjoint for each
// active argument, followed by its use flag if it has one. Forward, there is a seed for each
// active argument, and a tangent for each active result.
typedef enum {
    MODE_COMBINED,    // (arguments, seeds) -> (results, derivatives)
    MODE_SECOND_PASS, // (record, seeds) -> derivatives
} Mode;

const Augmented *logic_augmented(Logic *logic, DerivativeKey key);
Function *logic_derivative(Logic *logic, DerivativeKey key, Mode mode);

// The bit of DerivativeKey.overwritten_arguments that stands for an argument.
uint64_t argument_bit(int position);

#endif
