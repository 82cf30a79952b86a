// tie.h: what is known, when compiling, of the points at which some tests find their operands
// equal.
#ifndef ADC_TRANSFORM_DERIVE_TIES_TIE_H
#define ADC_TRANSFORM_DERIVE_TIES_TIE_H

#include "analysis/activity/activity.h"
#include "analysis/memory/alias.h"
#include "ir/clone.h"

typedef struct {
    Value *value, *equal;
} Equality;

typedef struct {
    Module *module;
    Context *context;
    const Activity *activity;
    ValueList sources; // The varied floats that the tested ones are computed from, and those too.
    ValueList blocks;  // Pointers to memory that is tested whole.
    ARRAY(Equality) equalities;
    ValueMap simplified;
    Aliases aliases;
} Tie;

// Unless `all_hold`, it is only known that one of the tests meets a tie.
Tie *tie_of(const Activity *activity, OpList tests, bool all_hold);

// A constant or another value that this one is equal to at the tie, if all is finite; or else
// itself. It is NaN if it comes through a point where a derivative is infinite.
Value *at_tie(Tie *tie, Value *value);
bool passes_singularity(Tie *tie, Value *value);

bool have_same_base(const Value *first, const Value *second); // Two pointers, before their moves.
// Whether a float may move when the tested ones do.
bool moves_with(Tie *tie, Value *value);
// Whether an integer or a pointer is chosen by them, as the place of a number in a table is.
bool is_chosen_by(const Tie *tie, Value *value);

// The condition under which the op has an infinite derivative, or null if it never has.
Value *meets_singularity(Builder *b, const Op *op);

// ---- agreement.c ----

// The condition that both are finite and the same. It is null if they are known to differ.
Value *agrees(Tie *tie, Builder *b, Value *value, Value *model);

// `value`, with the derivative of `model` if they agree. If they cannot, it is `value` itself.
Value *with_model(Tie *tie, Builder *b, Value *value, Value *model);

#endif
