// library.h: reads what depends on the <mpi.h> in use: its constants, and the rules for it.
#ifndef ADC_FRONTEND_MPI_LIBRARY_H
#define ADC_FRONTEND_MPI_LIBRARY_H

#include "frontend/lower/lowering.h"

// The constant, if the expression is all of one of MPI's names; or else null.
Value *lower_mpi_constant(Lowering *lowering, CXCursor expression);

// Fills in `module->mpi`, if some file includes <mpi.h>. The program's own code is lowered already.
void read_mpi_rules(Program *program);

#endif
