// model.h: makes a copy of the general side of a branch fit to run where the program skips it.
//
// The program may have skipped it for a reason, and must not be able to tell that it ran. So a
// model prints nothing, changes no value outside itself, follows no null pointer and ends.
#ifndef ADC_TRANSFORM_DERIVE_TIES_MODEL_H
#define ADC_TRANSFORM_DERIVE_TIES_MODEL_H

#include "transform/derive/ties/tie.h"

enum { LARGEST_MODEL = 6000 }; // In ops.

typedef struct {
    Tie *tie;
    Module *module;
    Context *context;
    Op *fork;            // The IF in whose first region it runs.
    PointerSet *own;     // The memory that it has allocated.
    PointerSet *tested;  // Pointers that the fork has found not to be null.
    const char *refusal; // Why it cannot run, as in a Holdout, or null.
    bool lends;          // Some value has been given its derivative.
    bool needs_copy;     // The general side could not be its own model.
    Value *is_model;     // If it is its own model: whether it now runs as that. Else null.
} Model;

// ---- model.c ----

// Inlines the calls of a copied region. False if some cannot be.
bool inline_all_calls(Model *model, Region *region);
// Prunes and inlines the copy of `original`, or sets the refusal. Its ops still need `disarm`.
void open_model(Model *model, Region *copy, const Region *original);
// Whether it passes through a singular point whichever way it goes, so that the branch is a guard.
bool is_singular_model(const Model *model, const Region *copy);
// Takes as the model's own what the side allocates, and the variables that it alone uses.
void claim_memory(Model *model, const Region *side);
bool writes_outside(const Model *model, const Op *op);
bool only_computes(const Op *call);
bool is_conditional_in(const Op *op, const Region *region);
// The size of the variable or global that an address is a subscript of, or else 0.
int64_t known_extent(Value *address);

// ---- disarm.c ----

// Makes one op safe to run, unless it writes outside. Returns whether that took a guard.
bool disarm(Model *model, Op *op);
// `b`, or a builder into a new IF that tests whether the model may use the address there.
Builder where_valid(Model *model, Builder *b, Value *address);

// ---- model_memory.c ----

// Memory outside the model, and the copy that the model works on.
typedef struct {
    Value *original, *copy;
    bool is_contested; // The real side writes it at another time, so its derivatives stay.
} StandIn;

typedef ARRAY(StandIn) StandInList;

// The writes of the real side, which runs after the model or by turns with it.
typedef struct {
    ConstOpList all;
    ConstOpList next; // The writes of its next turn.
} RealWrites;

// Has the ops use `copy` wherever they used `original` or a part of it.
void redirect_pointers(Module *module, OpList ops, StandIn stand_in);
// Whether the memory of a store within `side` can be reached before it, at the level of `region`.
bool can_stand_in(const Op *store, Value *original, const Region *side, Region *region);
bool has_rival(const Model *model, const Op *write, ConstOpList rivals);
// Disarms a run of ops that ends where `b` is. After the real side's turn, call `lend_memory`.
StandInList disarm_turn(Model *model, const Builder *b, OpList ops, RealWrites rivals);
void lend_memory(Model *model, Builder *b, StandInList stand_ins);

// ---- rerun.c: models a loop that only reads by running it again, if it has met a tie ----

typedef struct {
    Model model; // Its fork comes after the loop, and has a result for each of the loop's.
    Op *loop, *copy;
    ValueMap copies; // Of the loop's values.
    Value *is_tied;  // A variable.
} Rerun;

// Call these in order, and change the copy after the first. If one fails, nothing has changed.
bool open_rerun(Rerun *rerun, Tie *tie, Op *loop);
bool disarm_rerun(Rerun *rerun);
void note_tie(const Rerun *rerun, Builder *b, Value *is_met); // `b` is within the loop.
// Gives one of the loop's results the model's derivative, if it has any.
void lend_result(const Rerun *rerun, Value *result);

#endif
