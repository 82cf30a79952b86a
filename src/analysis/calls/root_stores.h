// root_stores.h: finds the stores by which a solver leaves other outputs next to its root.
#ifndef ADC_ANALYSIS_CALLS_ROOT_STORES_H
#define ADC_ANALYSIS_CALLS_ROOT_STORES_H

#include "analysis/calls/solvers.h"

typedef struct {
    const Op *op;
    const Value *start; // The solver's parameter or the member from which its address starts.
    // If so, that is the root, and the store passes one of its ends. If not, that is another
    // pointer, and the store is to one fixed cell.
    bool is_beyond_root;
} StrayStore;

typedef ARRAY(StrayStore) StrayStoreList;

// `run` is a stand-in's call of its solver, and `length` is its count of unknowns. This follows
// subscripts that are polynomials in parameters, members and the counters of loops.
StrayStoreList find_stray_stores(const Program *program, const Op *run,
                                 const ImplicitSolver *solver, const Value *length);

#endif
