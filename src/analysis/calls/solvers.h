// solvers.h: what the analyses know of a solver that has an implicit rule; see driver/implicit/.
#ifndef ADC_ANALYSIS_CALLS_SOLVERS_H
#define ADC_ANALYSIS_CALLS_SOLVERS_H

#include "analysis/memory/views.h"

typedef struct {
    const Function *function, *residual; // The user's.
    // The rest is for a root in an array.
    const Function *linearize; // The stand-in passes it the root and its length last.
    const Type *real;
    const Field *root_member; // Null if the root is a parameter.
    int root_position;        // Among the arguments of the function that runs the solver.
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

const Value *before_subscripts(const Value *pointer); // And casts, but not before a member.
const Field *member_around(const Value *pointer);     // Null unless that is a member's address.

// The load of the same cell from which a store's value is computed, as in `count++`; or null.
const Op *updated_load(Context *context, const Op *store);

// The calls through which a walk has come to a function, from the innermost. It is null for none.
typedef struct CallPath {
    const Op *call;
    const struct CallPath *outer;
} CallPath;

// What the innermost call passes for the value, or null if that is no parameter of its callee.
Value *passed_for(const CallPath *path, const Value *value);
bool is_being_called(const CallPath *path, const Function *callee);

#endif
