// solvers.h: what the analyses know of a solver that has an implicit rule; see driver/implicit/.
#ifndef ADC_ANALYSIS_CALLS_SOLVERS_H
#define ADC_ANALYSIS_CALLS_SOLVERS_H

#include "analysis/memory/views.h"

typedef struct {
    const Function *function, *residual; // The user's.
} ImplicitSolver;

// Of the constant function through which a rule runs its solver, or of a working copy of that. It
// is zeros for any other function, and may be assigned to.
ImplicitSolver *implicit_solver(const Module *module, Function *runner);
// The function that is differentiated in the place of a solver, or null. It may be assigned to.
Function **implicit_stand_in(const Module *module, const Function *solver);

// Whether the function, or one that it calls, may store that kind of cell in one of the objects.
// Calls without a body do not count.
bool may_store_cells(const Program *program, const Views *views, Function *function, CellKind kind,
                     const BitSet *objects);

// Whether the prepared function may load floats from outside itself, and later store to the same
// object or member, without having stored to it first. What it computes then depends on its last
// call.
bool updates_outside_floats(Module *module, Function *function);

#endif
