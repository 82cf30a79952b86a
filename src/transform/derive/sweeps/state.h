// state.h: what a loop's iterations start from, so that they can be run again from a copy of it.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_STATE_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_STATE_H

#include "transform/derive/sweeps/sweep.h"

// Why a loop cannot be run again, and what the user can do about it.
typedef struct {
    const char *reason, *advice;
    const char *option; // The one that the advice offers, or null.
} Hindrance;

// An object that the loop changes, or that changes before the reverse sweep gets back to the loop.
typedef struct {
    int object;
    const char *name;
    Value *memory, *bytes;
    Value *count;  // Of the elements that a copy needs.
    Value *shadow; // Null unless its shadow holds pointers.
} SavedObject;

typedef struct {
    Value *memory, *shadow;
} ObjectCopy;

typedef struct {
    const Sweep *sweep;
    const Op *loop;
    Effects effects, later;     // Of an iteration that runs again, and of what follows the loop.
    BitSet confined;            // The objects that never leave an iteration.
    BitSet held;                // The objects that a snapshot has to hold.
    ARRAY(SavedObject) objects; // Those of them that have been located.
    ARRAY(Hindrance) hindrances;
} LoopState;

LoopState *find_loop_state(const Sweep *sweep, const Op *loop);
// Adds it to the state's objects, or adds a hindrance. `b` is ahead of the loop's forward sweep.
void locate_object(LoopState *state, Builder *b, int object);

// Whether it is a call that an iteration leaves out when it runs again.
bool only_prints(const Op *op);
bool may_be_read_only(const Object *object);
bool carries_shadow(const Sweep *sweep, const Op *loop, int position);

// An empty object may be a null pointer, which memcpy must not be given.
Builder unless_empty(Builder *b, const SavedObject *object);
void move_object(const Sweep *sweep, Builder *b, const SavedObject *object, ObjectCopy copy,
                 bool is_saving);
// A snapshot copies a carried value, even if no iteration goes on to use it.
Value *determinate(Module *module, Value *value);

#endif
