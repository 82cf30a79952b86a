// stack.h: keeps generated code within about the stack that its source needs.
#ifndef ADC_SCHEDULE_STACK_STACK_H
#define ADC_SCHEDULE_STACK_STACK_H

#include "ir/ir.h"

// Makes two loops of a function that calls itself at most once on any path, or through a ring of
// others that each make one such call. Returns whether it did.
bool recursion_to_loops(Module *module, Function *function);

// Moves local arrays to the heap until the function's frame is of a modest size.
void shrink_frame(Module *module, Function *function);

// Erases the FORGETs of a variable that is about to move to other memory.
void drop_forgets(const Op *variable);

#endif
