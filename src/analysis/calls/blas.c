// blas.c: the call models of the routines of BLAS through which no derivative passes.
//
// The others have adapters and rules in runtime/blas.
#include "analysis/calls/model.h"

static const CallModel rows[] = {
    // They give the position of an element.
    {"cblas_idamax cblas_isamax cblas_idamin cblas_isamin idamax_ isamax_ idamin_ isamin_ "
     "cblas_idamax64_ cblas_isamax64_ idamax_64_ isamax_64_",
     CALL_IS_SHALLOW | CALL_ONLY_COMPUTES | CALL_WRITES_NOTHING, .passive = UINT32_MAX},
};

const CallModel *blas_model(const Function *function) {
    return find_row(rows, COUNT_OF(rows), function);
}
