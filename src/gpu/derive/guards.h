// guards.h: what is known of a thread's integers where it runs an op.
#ifndef ADC_GPU_DERIVE_GUARDS_H
#define ADC_GPU_DERIVE_GUARDS_H

#include "analysis/loops/polynomial.h"

// Unlike `polynomial_of` it looks through narrowing, as in `int i = get_global_id(0)`.
Polynomial index_polynomial(const Value *integer);
bool is_never_negative(Polynomial polynomial);

// A condition and its outcome; or a loop's counter, which stands for its being within the range.
typedef struct {
    const Value *value;
    bool truth;
} Guard;

typedef ARRAY(Guard) GuardList;

// Of the branches and loops around the op, with conjunctions taken apart.
GuardList guards_of(Context *context, const Op *op);
const Op *loop_counted_by(Guard guard); // Null for a condition.
// Whether it says that `*lesser < *greater`.
bool read_inequality(Guard guard, Polynomial *lesser, Polynomial *greater);
// Whether it says that `*difference` is zero.
bool read_equation(Guard guard, Polynomial *difference);

#endif
