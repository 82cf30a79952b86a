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
FactList facts_at(Context *context, const Op *op); // Of the branches around it, innermost first.

// Whether it says that `*lesser < *greater`.
bool read_inequality(Fact fact, Polynomial *lesser, Polynomial *greater);
// Whether it says that `*difference` is zero.
bool read_equation(Fact fact, Polynomial *difference);

#endif
