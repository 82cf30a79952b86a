// logic.h: makes variants of functions on request, each one once.
//
// A transform meets a call by asking for the callee's variant. A variant is entered in its cache
// before its body is built, which is how recursion ends.
#ifndef ADC_TRANSFORM_LOGIC_H
#define ADC_TRANSFORM_LOGIC_H

#include "analysis/numbers/zero_guards.h"
#include "opt/pipeline.h"
#include "transform/trace/key.h"
#include "transform/truncate/truncation.h"

typedef struct CacheEntry CacheEntry;

typedef struct {
    Module *module;
    OptimizationLevel level;
    bool explain;          // The transforms report their decisions as remarks.
    bool keeps_unprepared; // Truncation needs that: set it before anything is prepared.
    CacheEntry *truncated, *encoded;
    CacheEntry *prepared, *subjects, *twins, *no_free, *augmented, *reverse, *forward, *batch;
    CacheEntry *trace, *pinned;
} Logic;

// One entry's program with all that is known of it. Its functions are working copies, so each has
// one activity for its arguments and result, and one set of alias facts.
typedef struct {
    const Activity *activity;
    const Usage *usage;
    const ZeroGuards *guards;
} Subject;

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

// A batched function takes lanes for each argument that varies, and gives lanes for each result.
typedef struct {
    Function *function;
    int width;
    uint64_t varying; // Bit i is for argument i.
    bool is_masked;   // A last argument says which lanes are live.
} BatchKey;

Logic *logic_new(Module *module, OptimizationLevel level, bool explain);

// The function as the transforms see it: promoted, inlined and simplified. It must have a body.
Function *logic_prepared(Logic *logic, Function *function);
// The body from before it was prepared, if that was kept. Null if the function has no body.
Region *body_as_written(const Module *module, const Function *function);
// Fails unless the derivative that the question asks of the entry will be right.
const Subject *logic_subject(Logic *logic, Function *entry, const Question *question);
// The shadow of a global object that has one.
Global *logic_twin(Logic *logic, const Subject *subject, int object, int width);
// A copy that takes a tape first, and leaves to it the blocks that it would have freed.
Function *logic_no_free(Logic *logic, const Subject *subject, Function *function);
// A copy with all its arithmetic pinned, and that of its callees.
Function *logic_pinned(Logic *logic, Function *function);
const Augmented *logic_augmented(Logic *logic, DerivativeKey key);
Function *logic_derivative(Logic *logic, DerivativeKey key, Mode mode);
Function *logic_batch(Logic *logic, BatchKey key);
// For a function whose calls are all direct; `truncate_program` takes any.
Function *logic_truncated(Logic *logic, Function *function, const Truncation *truncation);
// A constant global, with its values encoded.
Global *logic_encoded(Logic *logic, const Global *global, const Truncation *truncation);
// `find_models` must have run. The variant is yet to be prepared.
Function *logic_trace(Logic *logic, TraceKey key);
// Forgets every variant. The functions stay in the module.
void logic_clear(Logic *logic);

void explain(const Logic *logic, Location location, const char *pattern, ...) PRINTF_LIKE(3, 4);

#endif
