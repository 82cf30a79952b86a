// rule_calls.h: what the sweeps do with a call whose derivative comes from rules.
#ifndef ADC_TRANSFORM_DERIVE_SWEEPS_RULE_CALLS_H
#define ADC_TRANSFORM_DERIVE_SWEEPS_RULE_CALLS_H

#include "transform/derive/sweeps/runs.h"
#include "transform/derive/sweeps/sweep.h"

typedef void CallStep(Sweep *sweep, Builder *b, const Op *call);

// There is one of these for each way in which rules are written. The sweeps know no more of them.
typedef struct {
    CallStep *forward;           // In a first sweep. It runs the call, and keeps what is needed.
    CallStep *reverse, *tangent; // In a second sweep.
    CallStep *joint;             // It runs the call together with its tangent.
} RuleCaller;

extern const RuleCaller users_rule_caller, library_rule_caller, message_rule_caller;

// ---- calls.c ----

ValueList primal_arguments(const Sweep *sweep, const Op *call);
// The objects that may be written between the call and its step of the second sweep.
BitSet changed_before_second_sweep(const Sweep *sweep, const Op *call);

// ---- rule_partials.c: for a function that only takes and gives floating values ----

void tangent_by_partials(Sweep *sweep, Builder *b, const Op *call);
void reverse_by_partials(Sweep *sweep, Builder *b, const Op *call);

// ---- library_calls.c ----

// By position among a call's operands. Those that the core does not describe have no start.
ArrayRuns *describe_arrays(Logic *logic, Builder *b, const Function *core, ValueList arguments);

#endif
