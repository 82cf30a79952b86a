// indirect.h: the steps by which a call through a pointer becomes a choice among direct calls.
#ifndef ADC_TRANSFORM_INDIRECT_H
#define ADC_TRANSFORM_INDIRECT_H

#include "ir/builder.h"

// Loosely, any pointer stands for another, and so does an integer for one that is no wider.
typedef enum { FIT_EXACTLY, FIT_LOOSELY } Fit;

bool call_fits(Module *module, const Op *call, const Function *target, Fit fit);

Value *leads_to(Builder *b, Value *pointer, Function *target);

// Calls `callee` instead if the pointer leads to `target`, and returns that call. The indirect call
// moves to the other arm.
Op *add_direct_arm(Module *module, Op *call, Function *target, Function *callee);

// Turns a long chain of those arms into a tree, as what an arm leaves for later code passes through
// every branch around it. `targets` are in the order in which their arms were added.
void balance_arms(Module *module, const Op *call, FunctionList targets);

#endif
