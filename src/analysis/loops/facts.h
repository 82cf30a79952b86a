// facts.h: the conditions that hold where an op runs, and what they say about integers.
#ifndef ADC_ANALYSIS_LOOPS_FACTS_H
#define ADC_ANALYSIS_LOOPS_FACTS_H

#include "analysis/loops/polynomial.h"

// A condition and its outcome.
typedef struct {
    const Value *condition;
    bool truth;
    bool has_parts; // Other facts in its list say all that it does.
} Fact;

typedef ARRAY(Fact) FactList;

// Adds the fact and all that follows from it, such as both sides of an `&&` that is true.
void add_fact(Context *context, FactList *facts, const Value *condition, bool truth);
// The same, but it takes the condition apart only `depth` levels deep.
void add_shallow_fact(Context *context, FactList *facts, const Value *condition, bool truth,
                      int depth);
FactList facts_at(Context *context, const Op *op); // Of the branches around it, innermost first.

// Each Order that `x` may have to `y` at the op, given the facts and the FOR loops around it.
unsigned known_orders(FactList facts, const Op *op, const Value *x, const Value *y);
// The constant that a condition must be at the op, by the same reasoning; or null.
Value *known_truth(Module *module, FactList facts, const Op *op, const Value *condition);
// Follows the value through each IF and SELECT whose condition is among the facts.
const Value *resolve_choices(FactList facts, const Value *value);

// Whether it says that `*lesser < *greater`.
bool read_inequality(Fact fact, Polynomial *lesser, Polynomial *greater);
// Whether it says that `*difference` is zero.
bool read_equation(Fact fact, Polynomial *difference);

#endif
