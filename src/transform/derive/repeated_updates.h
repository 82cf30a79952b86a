// repeated_updates.h: the check that more runs of a residual change no result.
#ifndef ADC_TRANSFORM_DERIVE_REPEATED_UPDATES_H
#define ADC_TRANSFORM_DERIVE_REPEATED_UPDATES_H

#include "analysis/activity/activity.h"
#include "analysis/calls/solvers.h"

// The ops around one call of a solver. Each list includes those of its callees.
typedef struct {
    const Activity *activity;
    const Op *call;
    const ImplicitSolver *solver;
    ConstOpList by_solver, by_rule, by_rest; // The last is the rest of the program.
} RuleOps;

void check_repeated_updates(const RuleOps *rule);

#endif
