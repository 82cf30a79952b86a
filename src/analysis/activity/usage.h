// usage.h: which active values reach an output only on some paths.
//
// Zero times an infinite partial is NaN, so the adjoint of such a value must run only when the
// value was used. The reverse sweep keeps a flag beside it.
#ifndef ADC_ANALYSIS_ACTIVITY_USAGE_H
#define ADC_ANALYSIS_ACTIVITY_USAGE_H

#include "analysis/activity/activity.h"

typedef struct Usage Usage;

const Usage *analyze_usage(const Activity *activity);

// Whether the value is active, and used whenever the adjoint of its region runs.
bool is_surely_used(const Usage *usage, const Value *value);
bool needs_use_flag(const Usage *usage, const Value *value);
// Whether the op's adjoint runs only if the flag of one of its results is set.
bool is_guarded(const Usage *usage, const Op *op);
// Whether a result may be unused even when its op's adjoint runs.
bool is_conditional_within(const Usage *usage, const Value *result);
// Whether a loop's adjoint carries a flag beside this carried value's.
bool carries_use_flag(const Usage *usage, Carried carried);

// Whether the value's adjoint may run when it was not used, as no flag follows it through memory.
// That adjoint is zero and has to stay so; but to skip it would lose the derivative of the zero.
bool may_run_idle(const Usage *usage, const Value *value);

// Whether the op takes one of its operands and ignores the others.
bool is_choice(const Op *op);
// Whether its partials are finite constants, so that a zero adjoint stays zero.
bool has_constant_partials(const Op *op);

#endif
