// solver_outputs.h: refuses a solver that has outputs which its implicit rule does not describe.
#ifndef ADC_TRANSFORM_DERIVE_SOLVER_OUTPUTS_H
#define ADC_TRANSFORM_DERIVE_SOLVER_OUTPUTS_H

#include "analysis/activity/activity.h"
#include "analysis/calls/solvers.h"

// The call is the one by which a stand-in runs its solver. An error makes the run fail later.
void check_solver_outputs(const Activity *activity, const Op *call, const ImplicitSolver *solver);

#endif
