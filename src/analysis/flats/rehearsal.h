// rehearsal.h: runs a piece of a program on made-up inputs, to see what one inequality decides.
//
// This is symbolic execution: integers and pointers are concrete, and floats are terms, so a run
// shows both how each number was made and how it behaves near a point. The *prefix* is the code
// before the piece, and runs once. Each *trial* then runs the piece, with the inequality's outcome
// dictated. Loops are cut short and what is missing is made up, so a rehearsal is evidence for a
// warning, and never proof of anything.
#ifndef ADC_ANALYSIS_FLATS_REHEARSAL_H
#define ADC_ANALYSIS_FLATS_REHEARSAL_H

#include "analysis/activity/activity.h"
#include "analysis/flats/blocks.h"
#include "analysis/flats/flats.h"
#include "analysis/flats/terms.h"

// From an op of the entry's body down to the inequality: each op holds or calls the next.
typedef ConstOpList Route;

enum { MOST_ROUNDS = 4 };

// A float that a trial leaves: in memory, or among the values that the piece gives.
typedef struct {
    Datum address;
    const Value *pointer; // The pointer that it was stored through, or null.
    const Value *value;   // If it was not stored: the value that the piece gives.
} Outlet;

typedef struct {
    int number;
    int rounds;          // How often the loop's body began.
    bool has_ended;      // The loop stopped of its own accord, or would have.
    bool swaps_pointers; // It left one that leads to another block than before.
    bool has_iterated;   // Within the piece, some other loop tested a tolerance.
    bool is_rough;       // It cut a counted loop short, so a series may lack terms.
    ARRAY(Outlet) outlets;
    InequalityList tests;     // The first run of the route's inequality in each round.
    InequalityList decisions; // Every inequality that ran, those of the prefix first.
    TermList useful;          // What the loop's own ops computed for the program's outputs.
} Trial;

typedef struct Interpreter Interpreter;

typedef struct {
    Context *context;
    const Activity *activity;
    TermTable *terms;
    long steps_left; // For all rehearsals of the program.
    Route route;
    int start;      // Where the piece is on the route.
    int first_term; // The serial of the first term that the prefix did not make.
    Trial prefix;
    Interpreter *interpreter;
} Rehearsal;

Rehearsal *rehearsal_new(Context *context, const Activity *activity);

// Ends the last rehearsal, and runs the prefix to the op at `start`. Of each region on the way, it
// runs at most `reach` ops.
void run_prefix(Rehearsal *rehearsal, Route route, int start, int reach);
Inequality inequality_of(Rehearsal *rehearsal, const Op *op); // With the operands that it has now.

// The piece is a loop, or a call to a function that calls itself. Each earlier value that it reads
// becomes a TERM_STATE. Bit i of `outcomes` is for round i. If `are_near`, a set bit means "within
// the tolerance", and otherwise "holds".
const Trial *try_rounds(Rehearsal *rehearsal, unsigned outcomes, bool are_near);
// Runs on from where the last `try_rounds` of a loop stopped, and gives what is computed there for
// the program's outputs. That trial's cells then hold later values.
TermList run_sequel(Rehearsal *rehearsal);
// The piece starts at the inequality, and ends with the innermost loop's iteration or the program.
// The near trial comes first, and pins the distance to zero.
const Trial *try_rest(Rehearsal *rehearsal, bool is_near);

// What the trial leaves in the outlet. For the prefix this is a TERM_STATE, if the trials ran a
// loop.
RealTerm *term_at(Rehearsal *rehearsal, const Trial *trial, Outlet outlet);
bool changes_state(Rehearsal *rehearsal, const Trial *trial, const RealTerm *state);

// ---- The tests for each kind of flat code ----

// These are about the inequality that ends the route. They give a Flat with no op if all is well.
Flat find_early_stop(Rehearsal *rehearsal, Route route, int loop); // The loop's place on the route.
Flat find_threshold(Rehearsal *rehearsal, Route route);
// `loop` may also be a recursive call. A search that a later step makes good still has its kind.
Flat find_bisection(Rehearsal *rehearsal, Route route, int loop);

// The tables and fixed-point numbers.
FlatList find_quantized(const Activity *activity);

#endif
