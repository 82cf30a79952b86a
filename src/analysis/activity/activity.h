// activity.h: which values, objects and ops of a program take part in its derivative.
#ifndef ADC_ANALYSIS_ACTIVITY_ACTIVITY_H
#define ADC_ANALYSIS_ACTIVITY_ACTIVITY_H

#include "analysis/memory/layout.h"
#include "analysis/mpi/exchanges.h"

typedef struct {
    const Program *program;
    const Question *question;
    const PointsTo *points_to;
    const Views *views;
    const EffectTable *effects;
    const Channels *channels;
    const ActivityGraph *graph;
    Exchanges exchanges;

    // Sets of objects.
    BitSet active;    // Derivatives pass through them.
    BitSet wanted;    // Those, and the objects that hold pointers to them.
    BitSet shadowed;  // Those of `wanted` that can have a shadow.
    BitSet certain;   // Those of `shadowed` that no caller may pass as their own shadow.
    BitSet demanding; // Uncertain members that derivatives pass through, so that a store must test.
    BitSet surviving; // Those whose shadows the caller sees afterwards.
    BitSet resized;   // Those of `shadowed` that realloc takes or gives.
    BitSet untyped;   // A block of no one type is moved from them, or to them, into a shadow.
    BitSet mixed;     // Those where it has pointers among floats; see sweeps/blocks.c.
    BitSet with_null_shadows; // A pointer in them that has no shadow may have null for one.

    BitSet differentiated_ops, adjoint_ops; // By index.
    BitSet constant_pointers;               // By index: they go back to a `--const` member.
} Activity;

const Activity *analyze_activity(const Program *program, const Question *question);

static inline Context *context_of(const Activity *activity) {
    return activity->program->module->context;
}

// What one whole call of the entry does to the objects that its caller can see.
static inline const Effects *entry_effects(const Activity *activity) {
    return effects_of(activity->effects, activity->program->entry->body->last);
}

static inline bool is_active(const Activity *activity, const Value *value) {
    return is_active_value(activity->graph, value);
}

// Whether the operand's adjoint takes a share of the op's.
bool is_active_use(const Activity *activity, const Use *use);

// A pointer with no shadow stands for its own. So does one that has a shadow on other paths only,
// which is how generated code tells them apart.
bool has_shadow(const Activity *activity, const Value *pointer);
bool shadow_is_certain(const Activity *activity, const Value *pointer);
bool is_constant_pointer(const Activity *activity, const Value *pointer);
bool points_to_active(const Activity *activity, const Value *pointer);
// Whether its shadow may hold pointers that the caller sees afterwards.
bool holds_callers_pointers(const Activity *activity, const Value *address);
// Whether the object is a global whose hidden shadow has null for each pointer without a shadow.
bool starts_with_null_shadows(const Activity *activity, int object);

// Whether its callers can reach blocks with shadows that it has allocated.
bool leaves_shadowed_blocks(const Activity *activity, const Function *function);

// Whether the op is an MPI call that passes derivatives between ranks.
bool is_exchange(const Activity *activity, const Op *op);
// Whether the op, or one within it, has work in the reverse sweep.
bool has_adjoint(const Activity *activity, const Op *op);
bool writes_active_memory(const Activity *activity, const Op *op);
// Whether a call has an adjoint, or changes shadows on the way forward.
bool is_differentiated_call(const Activity *activity, const Op *call);

#endif
