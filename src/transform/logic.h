// logic.h: makes variants of functions on request, each one once.
//
// A transform meets a call by asking for the callee's variant. A variant is entered in its cache
// before its body is built, which is how recursion ends.
#ifndef ADC_TRANSFORM_LOGIC_H
#define ADC_TRANSFORM_LOGIC_H

#include "analysis/usage.h"
#include "opt/pipeline.h"

typedef struct CacheEntry CacheEntry;

typedef struct {
    Module *module;
    OptimizationLevel level;
    bool explain; // The transforms report their decisions as remarks.
    CacheEntry *prepared, *no_free, *augmented, *reverse;
} Logic;

// One entry's program with all that is known of it. Its functions are working copies, so each has
// one activity for its arguments and result, and one set of alias facts.
typedef struct {
    const Activity *activity;
    const Usage *usage;
    Global **twins; // By object: the shadow of a global, or null.
} Subject;

typedef struct {
    const Subject *subject;
    Function *function;
    // Bit i: what argument i reaches may change between the passes. The last is also for the rest.
    uint64_t overwritten_arguments;
    bool other_memory_overwritten;
    bool strong_zero;
} AugmentedKey;

// The first pass of a split derivative: (tape, arguments) -> (results, record), where a pointer
// with a shadow is followed by it.
typedef struct {
    Function *function;
    const Type *record;
    Function *second_pass;
} Augmented;

typedef enum {
    REVERSE_COMBINED,    // (arguments, seeds) -> (results, adjoints)
    REVERSE_SECOND_PASS, // (record, seeds) -> adjoints
} ReverseMode;

// There is a seed for each active result, and an adjoint for each active argument, followed by
// its use flag if it has one.
typedef struct {
    AugmentedKey first_pass; // Nothing is overwritten in combined mode.
    ReverseMode mode;
} ReverseKey;

// The type of a value's adjoint. An integer's is the bits of the adjoint of the float that it
// holds.
const Type *adjoint_type(const Module *module, const Type *type);

Logic *logic_new(Module *module, OptimizationLevel level, bool explain);

// The function as the transforms see it: promoted, inlined and simplified. It must have a body.
Function *logic_prepared(Logic *logic, Function *function);
// A copy that takes a tape first, and leaves to it the blocks that it would have freed.
Function *logic_no_free(Logic *logic, const Subject *subject, Function *function);
const Augmented *logic_augmented(Logic *logic, AugmentedKey key);
Function *logic_reverse(Logic *logic, ReverseKey key);

void explain(const Logic *logic, Location location, const char *pattern, ...) PRINTF_LIKE(3, 4);

#endif
