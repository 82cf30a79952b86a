// sums.h: adds up within each block what its threads would all add to one cell.
#ifndef ADC_GPU_DERIVE_SUMS_H
#define ADC_GPU_DERIVE_SUMS_H

#include "ir/ir.h"

// `sums` are atomic accumulations of scalars. Those that cannot be reduced stay as they are.
// `are_unread` promises that the kernel does nothing to their cells but add.
// Returns whether any was, and then the kernel wants simplifying.
bool reduce_in_blocks(Module *module, Function *kernel, OpList sums, bool are_unread);

#endif
