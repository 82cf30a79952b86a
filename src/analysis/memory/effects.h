// effects.h: the objects that each op may read, write, allocate and free.
#ifndef ADC_ANALYSIS_MEMORY_EFFECTS_H
#define ADC_ANALYSIS_MEMORY_EFFECTS_H

#include "analysis/memory/views.h"

typedef struct {
    BitSet reads;
    BitSet writes;   // Those that it names.
    BitSet clobbers; // Those, and the outside objects that may be the same memory.
    BitSet allocates, frees;
    BitSet takes_away;   // They may be gone at once, as after realloc. A free can be put off.
    bool is_observable;  // It does something that must happen exactly once.
    bool has_barrier;    // Or another op that threads have to reach together.
    bool has_split_rule; // It may start a rule's tape, which its adjoint has to free.
} Effects;

typedef struct EffectTable EffectTable;

// Outside objects of which each written one is known to be apart from all the others. They are
// numbered as in `points_to`, which may be of another copy of the program.
typedef struct {
    const PointsTo *points_to;
    BitSet objects;
    BitSet
        written; // Of one that is not among `objects`, only the bytes that are written are apart.
} Separation;

// The separation may be null.
const EffectTable *analyze_effects(const Program *program, const Views *views,
                                   const Separation *separation);

// Includes the ops within it. A call leaves out the objects that never outlive it.
const Effects *effects_of(const EffectTable *table, const Op *op);
void effects_add(Context *context, Effects *effects, const Effects *more);

// The objects that can exist before or after a call of the function.
const BitSet *objects_visible_to_callers(const EffectTable *table, const Function *function);
// The objects that can exist before or after one run of the op's region.
BitSet objects_visible_around(const EffectTable *table, const Op *op);
// The same for a loop, leaving out what is reached only through variables that each iteration
// starts afresh, though they are declared outside it.
BitSet objects_outlasting_iteration(const EffectTable *table, const Op *loop);
// Whether a write to one outside object may change another.
bool objects_may_overlap(const EffectTable *table, int first, int second);
// Its own number for an object of the separation, or -1.
int separate_object(const EffectTable *table, const Separation *separation, int object);
bool are_separated(const EffectTable *table, int first, int second); // By the Separation.
// Whether the separation leaves no object that may overlap it, with either of the two written.
bool is_isolated(const EffectTable *table, int object);
// The objects that end when some tape is cleared or destroyed.
const BitSet *objects_on_tapes(const EffectTable *table);

#endif
