// freestanding.h: fits finished code to a machine without a heap.
#ifndef ADC_SCHEDULE_TAPES_FREESTANDING_H
#define ADC_SCHEDULE_TAPES_FREESTANDING_H

#include "ir/ir.h"

// Sets the `stack_bytes` of each tape that the functions create. Fails at the loop, call or
// allocation that needs memory without a bound, or the heap.
void put_tapes_on_stack(Module *module, FunctionList functions);

#endif
