// interpreter.h: the state of a rehearsal, and the steps that run single ops on it.
#ifndef ADC_ANALYSIS_FLATS_INTERPRETER_H
#define ADC_ANALYSIS_FLATS_INTERPRETER_H

#include "analysis/flats/rehearsal.h"
#include "support/pointer_map.h"

typedef enum { PHASE_PREFIX, PHASE_ROUNDS, PHASE_REST } Phase;

typedef struct {
    Datum datum;
    int stamp; // Of the prefix or trial that set it.
} StampedDatum;

struct Interpreter {
    Phase phase;
    Trial *trial; // The one that is running.
    int trial_count;
    unsigned outcomes; // As given to `try_rounds`. In `try_rest`, 1 means near.
    bool are_near;
    int tested_round; // The last round in which the route's inequality ran.
    bool is_cut;      // A recursion has had its rounds, so nothing more runs.
    bool is_sequel;   // The trial has run on past its piece.
    int fuel;         // Once it is spent, loops run once and calls not at all.
    int call_depth;
    StampedDatum *prefix_slots, *trial_slots; // By value.
    int prefix_stamp, stamp;
    PointerMap *blocks; // By whatever made them.
    TrialBlock *given;  // Holds the values that the piece gives.
};

// ---- data.c ----

Datum datum_of(Rehearsal *rehearsal, const Value *value);
void set_datum(Rehearsal *rehearsal, const Value *value, Datum datum);
Datum made_up(Rehearsal *rehearsal, const Value *value);
Datum load_datum(Rehearsal *rehearsal, Datum address, const Type *type, int trial);
void store_datum(Rehearsal *rehearsal, Outlet outlet, Datum datum, const Type *type);
void execute_access(Rehearsal *rehearsal, const Op *op); // Of CLASS_MEMORY.

// ---- execute.c ----

void execute(Rehearsal *rehearsal, const Op *op);
void execute_from(Rehearsal *rehearsal, const Op *op); // To the end of its region.
void pass_arguments(Rehearsal *rehearsal, const Op *call);
void take_results(Rehearsal *rehearsal, const Op *op, const Region *region); // From its yield.
void enter_loop(Rehearsal *rehearsal, const Op *loop);
// Runs the body, and gives whether a LOOP would go round again.
bool go_round(Rehearsal *rehearsal, const Op *loop);
void leave_loop(Rehearsal *rehearsal, const Op *loop);

// ---- rehearsal.c ----

bool decide(Rehearsal *rehearsal, const Op *inequality);
void note_call(Rehearsal *rehearsal, const Op *call); // After its arguments are passed.

#endif
