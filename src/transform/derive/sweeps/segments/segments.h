// segments.h: bounds the tape of a long loop, by taping one segment of its steps at a time.
//
// The sweeps and the tape are first built as for any loop. Then all that lies from the loop's
// forward sweep to its reverse sweep goes into a loop of *rounds*, each of which runs one segment:
//
//     before the loop                 before the loop
//     loop                            do  take a snapshot, if one is due
//     the rest, and its reverse  =>       loop, over one segment
//     reverse loop                        if it is the last that is not yet reversed:
//     reverse of what came before             the rest and its reverse, the first time only
//                                             reverse loop, over that segment
//                                             go back to the latest snapshot
//                                     reverse of what came before
//
// A loop whose tape fits the budget is one segment, so nothing runs twice. A step that does run
// again makes the same decisions, since a loop that has any gets no second copy.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_SEGMENTS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_SEGMENTS_SEGMENTS_H

#include "transform/derive/sweeps/sweep.h"

// The places at which a scope's code starts to run in other rounds, in program order.
typedef enum {
    MARK_FORWARD,   // The loop, with the buffers that it takes ahead of it.
    MARK_TURN,      // The rest of the forward sweep, and its reverse.
    MARK_RELOADING, // What the reverse loop needs of the forward sweep.
    MARK_SEEDING,   // The adjoints that it starts from.
    MARK_REVERSE,   // The reverse loop.
    MARK_END,       // The rest of the reverse sweep.
    MARK_COUNT
} PhaseMark;

// A loop that may be cut, once it is known what it tapes.
struct LongLoop {
    const Op *source;
    Op *marks[MARK_COUNT]; // Each is a variable that nothing uses.
    Value *bounds[2];      // Of a FOR: loads that its sweeps take as their bounds.
    // Once the loop is prepared, one of these is set, unless it has no reverse sweep.
    struct SnapshotStack *stack;
    const char *hindrance; // Why it cannot be cut.
};

// ---- candidates.c ----

bool has_segments(const Logic *logic); // Its options let loops be cut.
// Whether the op is likely a simulation's outermost loop, as far as can be told before any sweep.
bool seems_time_loop(const Activity *activity, const Op *op);
bool may_be_long(const Sweep *sweep, const Op *op);
void forward_long_loop(Sweep *sweep, Builder *b, const Op *source);
// It does nothing unless the op is a long loop.
void mark_phase(const Sweep *sweep, Builder *b, const Op *op, PhaseMark mark);
// From here on, the source value and its shadow are loads of new variables. Unlike an entry in the
// sweep's tables, the stores to those are uses, which can be redirected.
void pass_through_variables(Sweep *sweep, Builder *b, Value *source);
// Finds the state of each of the current scope's long loops, ahead of the planning of its tape.
void prepare_long_loops(const Sweep *sweep, const Region *root);
// Whether the scope can end by putting back what the store left, from a copy of a loop's state.
bool is_put_back(const Sweep *sweep, const Op *store);
bool is_heavy_loop(const Op *loop); // It holds a loop, or a call with a body.
bool is_worth_cutting(const Sweep *sweep, const Op *loop, const Value *step_bytes);

// ---- segments.c ----

// Needs the finished tape, and the stores that it undoes. `end` follows the reverse sweep, and `b`
// the scope.
void cut_long_loops(Sweep *sweep, Builder *b, Op *end, OpList undone);

#endif
