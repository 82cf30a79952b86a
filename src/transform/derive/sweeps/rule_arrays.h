// rule_arrays.h: the arrays of a call with one of the user's rules.
//
// Such a rule takes one direction, with contiguous shadows, and runs its function again. For
// several directions it is called once for each. Its shadows then come in one of two ways: a
// strided copy of the rule works on them where they are, or they are gathered into buffers. What
// the function overwrites is put back between the calls.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_RULE_ARRAYS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_RULE_ARRAYS_H

#include "transform/derive/rule_variants.h"
#include "transform/derive/sweeps/directions.h"
#include "transform/derive/sweeps/sweep.h"

// Memory that holds all that the function reaches through one or more of its arguments.
typedef struct {
    Value *source;        // The source's pointer to its start.
    Value *start, *bytes; // In the first sweep.
    Value *kept;          // The copy that the rule gets in its place, or null.
    bool is_rewritten;    // A run of the rule changes what the next would read here.
    ArrayRuns shadow;     // It has no start unless it is gathered.
    ShadowUse use;
    Value *buffer;
} RuleSpan;

struct RuleArrays {
    RuleVariant variant; // Of the step's rule.
    // By position among the call's operands.
    Presence *presences;
    RuleSpan **spans; // Null until one is needed. Several arguments may share one.
    BitSet strided;
};

// These two are for the first sweep, and fail if they need a length that is not known.
void plan_rule_arrays(Sweep *sweep, Builder *b, const Op *call);
void keep_rule_inputs(Sweep *sweep, Builder *b, const Op *call); // For a second sweep.

// What the rule takes as the shadow of an array argument.
Value *shadow_for_rule(const Sweep *sweep, Directions *directions, const Op *call, int position);
// Builds what comes before and after each run of the rule, whose call goes to `directions->each`.
void surround_rule_runs(const Sweep *sweep, Builder *b, Directions *directions, const Op *call);

#endif
