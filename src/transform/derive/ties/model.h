// model.h: makes a copy of the general side of a branch fit to run where the program skips it.
//
// The program may have skipped it for a reason, and must not be able to tell that it ran. So a
// model prints nothing, changes no value outside itself, follows no null pointer and ends.
#ifndef ADC_TRANSFORM_DERIVE_TIES_MODEL_H
#define ADC_TRANSFORM_DERIVE_TIES_MODEL_H

#include "transform/derive/ties/tie.h"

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
    Value *is_model;     // In a side that is: whether it now runs as the model. Null in a copy.
} Model;

// ---- model.c ----

// Inlines the calls of a copied region. False if some cannot be.
bool inline_all_calls(Model *model, Region *region);
// Readies the copy of `original`, or sets the refusal. It is still armed.
void open_model(Model *model, Region *copy, const Region *original);
// Whether it passes through a singular point whichever way it goes, so that the branch is a guard.
bool is_singular_model(const Model *model, const Region *copy);
// Takes as the model's own what the side allocates, and the variables that it alone uses.
void claim_memory(Model *model, const Region *side);
bool is_models_memory(const Model *model, Value *pointer);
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
    ConstOpList next; // Those of its next turn.
} Rivals;

// Has the ops use `copy` wherever they used `original` or a part of it.
void redirect_pointers(Module *module, OpList ops, StandIn stand_in);
// Whether the memory of a store within `side` can be reached before it, at the level of `region`.
bool can_stand_in(const Op *store, Value *original, const Region *side, Region *region);
bool has_rival(const Model *model, const Op *write, ConstOpList rivals);
// Disarms a run of ops that ends where `b` is. After the real side's turn, call `lend_memory`.
StandInList disarm_turn(Model *model, const Builder *b, OpList ops, Rivals rivals);
void lend_memory(Model *model, Builder *b, StandInList stand_ins);

#endif
