// zero_guards.h: which zero wins where a product of partials may be zero times infinity.
//
// A guard is placed only where it gives the true derivative, and only where it is likely to be
// needed. Elsewhere such a product is NaN.
#ifndef ADC_ANALYSIS_NUMBERS_ZERO_GUARDS_H
#define ADC_ANALYSIS_NUMBERS_ZERO_GUARDS_H

#include "analysis/activity/usage.h"

typedef struct ZeroGuards ZeroGuards;

// The guards are for forward or reverse mode, as the activity's question says.
const ZeroGuards *place_zero_guards(const Activity *activity, const Usage *usage);

// What the share of one operand of an arithmetic op needs. A seed is an adjoint or a tangent.
typedef struct {
    bool keeps_zero_factor, keeps_zero_seed;
    // Or else a zero adjoint is kept where one of these holds.
    bool if_operand_is_not_zero, if_result_is_nan;
    const Use *if_coefficient_is_zero; // Its use in the one product that takes the result.
    bool may_hide_slope;               // A zero adjoint is no proof that the result went unread.
} ZeroGuard;

ZeroGuard guard_of_operand(const ZeroGuards *guards, const Op *op, int operand);

// Whether the op clamps the argument of a root to its singular point, so that a tie in it counts as
// clamped.
bool holds_root_at_tie(const ZeroGuards *guards, const Op *op);
// Whether the tangent of the op's result is to be zero where that is infinite, since what absorbs
// an infinity multiplies its tangent by zero.
bool drops_infinite_tangent(const ZeroGuards *guards, const Op *op);
// Whether the value may be infinite at a point where its reciprocal has a slope.
bool is_behind_pole(const ZeroGuards *guards, const Value *value);

#endif
