// singularities.h: the partials that may be infinite where values are finite, as that of sqrt at 0,
// and the zeros that they meet.
//
// An op with such a partial is called a *root*. It adds nothing to a derivative where its argument
// does not move, so a zero on the side of the inputs wins. One on the side of the outputs wins only
// if it is a plain coefficient: that of cos(sqrt(x)) at 0 hides a slope of -1/2.
#ifndef ADC_ANALYSIS_NUMBERS_SINGULARITIES_H
#define ADC_ANALYSIS_NUMBERS_SINGULARITIES_H

#include "analysis/activity/usage.h"
#include "analysis/numbers/extremes.h"

// Sets of nodes.
typedef struct {
    BitSet roots;       // Their results, where the singular point may matter.
    BitSet before_root; // Its adjoint may be infinite or NaN because of a root or a pole.
    BitSet after_root;  // Its tangent may be infinite.
    BitSet near_root;   // The part of `after_root` that is worth a guard.
    BitSet curved;      // The part of `after_root` on which the outputs depend nonlinearly.
    BitSet squared;     // The part of `curved` that is squared, or otherwise flat at zero.
} Singularities;

Singularities find_singularities(const FlowGraph *graph, const Usage *usage,
                                 const Extremes *extremes);

// Whether the operand may be at a point where the op is finite and its partial is not.
bool may_be_singular(const Op *op, int operand);
bool is_singular_at(const Op *op, const Value *point); // Surely, whatever else it takes.
// Whether the gradient is differentiated again, and the op's partial has no tangent where it is
// zero. A guard on it would give sqrt(pow(x, 4)) a curvature of 0.
bool hides_curvature(const Activity *activity, const Op *op);
// What a product multiplies this operand by, unless a root lies behind that too. Else null.
Value *coefficient_of(const Singularities *singularities, const Op *op, int operand);

// ---- powers.c ----

// The highest power of one active factor in the value: 3 for x * y * x * x. A factor that is never
// negative counts twice, as it is at a minimum where it is zero.
double order_of_zero(const Activity *activity, const Value *value);

#endif
