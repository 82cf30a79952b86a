// rehearsal.h: runs a piece of a program on made-up inputs, to see what one inequality decides.
//
// Floats are terms, so a run shows both how each number was made and how it behaves near a point.
// The *lead-up* runs once, to where the piece starts. Each *take* then runs the piece, with the
// inequality's outcome dictated. Loops are cut short and what is missing is made up, so a rehearsal
// is evidence for a warning, and never proof of anything.
#ifndef ADC_ANALYSIS_FLATS_REHEARSAL_H
#define ADC_ANALYSIS_FLATS_REHEARSAL_H

#include "analysis/activity/activity.h"
#include "analysis/flats/blocks.h"
#include "analysis/flats/nearness.h"

// From an op of the entry's body down to the inequality: each op holds or calls the next.
typedef ConstOpList Route;

enum { MOST_ROUNDS = 4 };

// A float that a take leaves: in memory, or among the values that the piece gives.
typedef struct {
    Datum address;
    const Value *pointer; // That it was stored through; or else null, and it is
    const Value *value;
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
    InequalityList decisions; // Every inequality that ran, those of the lead-up first.
    TermList useful;          // What the loop's own ops computed for the program's outputs.
} Take;

typedef struct Stage Stage;

typedef struct {
    Context *context;
    const Activity *activity;
    Terms *terms;
    long steps_left; // For all rehearsals of the program.
    Route route;
    int start;      // Where the piece is on the route.
    int first_term; // The serial of the first that the lead-up did not make.
    Take lead_up;
    Stage *stage;
} Rehearsal;

Rehearsal *rehearsal_new(const Activity *activity);

// Ends the last rehearsal, and runs the lead-up to the op at `start`. Of each region on the way, it
// runs at most `reach` ops.
void lead_up(Rehearsal *rehearsal, Route route, int start, int reach);
Inequality inequality_of(Rehearsal *rehearsal, const Op *op); // With the operands that it has now.

// The piece is a loop, or a call to a function that calls itself. What it reads of earlier values
// are states. Bit i of `outcomes` is for round i. `are_near` says that those mean near or far.
const Take *take_rounds(Rehearsal *rehearsal, unsigned outcomes, bool are_near);
// Runs on from where the last `take_rounds` of a loop stopped, and gives what is computed there for
// the program's outputs. That take's cells then hold later values.
TermList take_sequel(Rehearsal *rehearsal);
// The piece starts at the inequality, and ends with the innermost loop's iteration or the program.
// The near take comes first, and pins the distance to zero.
const Take *take_rest(Rehearsal *rehearsal, bool is_near);

// What the take leaves there. For the lead-up, that is a state if the takes were of rounds.
Term *term_at(Rehearsal *rehearsal, const Take *take, Outlet outlet);
bool changes_state(Rehearsal *rehearsal, const Take *take, const Term *state);

#endif
