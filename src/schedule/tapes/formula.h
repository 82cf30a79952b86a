// formula.h: sums of products of named quantities, for a person to read.
//
// A Polynomial is exact and belongs to one function. A Formula has fractions and spans calls, and
// no code rests on it.
#ifndef ADC_SCHEDULE_TAPES_FORMULA_H
#define ADC_SCHEDULE_TAPES_FORMULA_H

#include "support/array.h"

typedef struct {
    const char *name;
    const char *meaning; // Null if the name is the user's own for an input.
} Quantity;

typedef ARRAY(const Quantity *) QuantityList;

typedef struct {
    double coefficient;
    QuantityList factors; // Sorted by name.
} Monomial;

typedef ARRAY(Monomial) Formula; // An empty one is 0.

Formula formula_number(Context *context, double number);
Formula formula_quantity(Context *context, const Quantity *quantity);
Formula formula_add(Context *context, Formula first, double scale, Formula second);
Formula formula_multiply(Context *context, Formula first, Formula second);
Formula formula_replace(Context *context, Formula formula, const Quantity *old, Formula by);
// Its sum as the counter runs over [lower, upper). That is exact where it is linear in the counter.
Formula formula_sum(Context *context, Formula formula, const Quantity *counter, Formula lower,
                    Formula upper);

bool formula_as_number(Formula formula, double *number);  // Fails unless it is one.
double formula_weight(Formula formula);                   // Its value if every quantity is large.
Formula leading_terms(Context *context, Formula formula); // The few that weigh most, in order.
const char *formula_text(Context *context, Formula formula);

#endif
