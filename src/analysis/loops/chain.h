// chain.h: the sums that a loop carries. A flag that is only ever set counts as one.
#ifndef ADC_ANALYSIS_LOOPS_CHAIN_H
#define ADC_ANALYSIS_LOOPS_CHAIN_H

#include "ir/clone.h"

// The values that a carried one becomes on its way round.
typedef struct {
    Context *context;
    const Op *loop;
    int position;
    ValueMap members;
    ValueList list;
} Chain;

// Fails unless each path adds terms to the value, and nothing else in the loop looks at it.
bool find_chain(Chain *chain, Context *context, const Op *loop, int position);
bool is_in_chain(const Chain *chain, const Value *value);
bool may_be_reordered(const Chain *chain); // It sums floats, and only derivatives.
bool is_addition(const Op *op);
Value *neutral_term(Module *module, const Type *type); // Adding it changes no bit.

#endif
