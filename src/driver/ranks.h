// ranks.h: what the commands make of a function that uses MPI.
#ifndef ADC_DRIVER_RANKS_H
#define ADC_DRIVER_RANKS_H

#include "adc/adc.h"
#include "ir/module.h"

// Fails if the function may call MPI, which the program that `adc check` builds never starts.
void require_no_mpi(Module *module, Function *function);

// Fails if derivatives pass between ranks in the generated function. A matrix takes as many passes
// as it has rows or columns, and those need not be the same on all ranks.
void require_no_exchange(Module *module, Function *generated);

// If derivatives pass between ranks in the generated function, says in its comment what they mean;
// or fails if the request cannot have that.
void account_for_ranks(Module *module, const AdcRequest *request, Function *generated);
// Whether adjoints travel from one rank to another, with tags that leave none for their own.
bool exchanges_adjoints(Module *module, Function *generated);

#endif
