// deep_stack.h: runs code on a stack that is deep enough for Clang's recursion and our own.
#ifndef ADC_FRONTEND_CLANG_DEEP_STACK_H
#define ADC_FRONTEND_CLANG_DEEP_STACK_H

#include "support/context.h"

// Unwinds if `action(state)` does.
void run_on_deep_stack(Context *context, void (*action)(void *state), void *state);

// Runs `work(state)` here and on up to `count - 1` more such stacks, as processors allow, and waits
// for them all. It must not touch the context.
void run_on_several_threads(Context *context, void (*work)(void *state), void *state, int count);

#endif
