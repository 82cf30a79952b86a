// context.h: the state of one compilation, which owns all of its memory.
//
// Nothing need be freed before `context_release`, and nothing returns an error code: a fatal error
// unwinds to the innermost `context_try`.
#ifndef ADC_SUPPORT_CONTEXT_H
#define ADC_SUPPORT_CONTEXT_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;
typedef struct Cleanup Cleanup;
typedef struct Diagnostic Diagnostic;

// Each has blocks of its own, so that a walk over ops finds them side by side.
typedef enum {
    POOL_GENERAL,
    POOL_OPS,
    POOL_VALUES, // With their uses.
    // The same for the kinds of op that are mostly soon erased, and would leave gaps.
    POOL_BRIEF_OPS,
    POOL_BRIEF_VALUES,
    POOL_COUNT
} Pool;

// A zeroed Context is ready for use.
typedef struct Context {
    Cleanup *cleanups;
    ArenaBlock *blocks[POOL_COUNT];
    struct Context *owner;      // Of a scratch context.
    struct Context *next_spare; // A chain, from the owner on, of the scratch contexts not in use.
    jmp_buf *on_error;
    Diagnostic *first_diagnostic, *last_diagnostic;
    _Atomic(const char *) stage; // What is being done, for another thread to show; or null.
    bool is_failing;             // See `context_fail_later`.
    bool out_of_memory;          // The reason for unwinding that no diagnostic can record.
    bool verify_passes;          // Run the verifier after every pass.
    size_t allocations;          // How many have been made.
    size_t allocation_limit;     // Allocations beyond this many fail; 0 for no limit.
} Context;

// Runs `action(state)`, and returns false if it was unwound or has failed. Calls may nest.
bool context_try(Context *context, void (*action)(void *state), void *state);
_Noreturn void context_unwind(Context *context);
// After an error that the code can get past, so as to find more: the innermost `context_try` will
// return false. `context_stop_if_failing` unwinds to it, ahead of code that needs all to be well.
void context_fail_later(Context *context);
void context_stop_if_failing(Context *context);
// As `context_try`, but a failure of the action is also the caller's, later.
bool context_attempt(Context *context, void (*action)(void *state), void *state);

// Has `context_release` call `release(resource)`, latest first. Calls it at once if it must unwind.
void context_defer(Context *context, void (*release)(void *resource), void *resource);
void context_release(Context *context);

// Zeroed memory, aligned for any type of that size. Never null.
void *allocate_in(Context *context, Pool pool, size_t count, size_t size);
void *allocate(Context *context, size_t count, size_t size);
#define NEW(context, Type) ((Type *)allocate(context, 1, sizeof(Type)))
#define NEW_ARRAY(context, Type, count) ((Type *)allocate(context, (size_t)(count), sizeof(Type)))

// A scratch context holds the tables of one task, and its memory is used again afterwards. Its
// diagnostics and its unwinding are its owner's, which also releases it in the end.
Context *scratch_open(Context *owner);
void scratch_clear(Context *scratch); // Ends the life of all that was allocated in it.
void scratch_close(Context *scratch);
static inline Context *context_owner(Context *context) { // Itself, unless it is scratch.
    return context->owner ? context->owner : context;
}

// Gives back the pages of a large allocation that nothing will look at again.
void discard(void *memory, size_t count, size_t size);

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

#endif
