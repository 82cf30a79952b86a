// deep_stack.h: runs code on a stack that is deep enough for Clang's recursion and our own.
#ifndef ADC_FRONTEND_DEEP_STACK_H
#define ADC_FRONTEND_DEEP_STACK_H

#include "support/context.h"

// Unwinds if `action(state)` does.
void run_on_deep_stack(Context *context, void (*action)(void *state), void *state);

#endif
