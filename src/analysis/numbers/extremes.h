// extremes.h: the infinities and NaNs that a program may compute and still give a finite result.
//
// An infinity may be *absorbed*, as by the division in 1 / (1 + exp(x)). Either may be *discarded*:
// stored in a cell that nothing reads. On the way there, adjoints are zero and partials are not
// finite.
#ifndef ADC_ANALYSIS_NUMBERS_EXTREMES_H
#define ADC_ANALYSIS_NUMBERS_EXTREMES_H

#include "analysis/numbers/flow.h"

// Sets of nodes.
typedef struct {
    BitSet absorbed, discarded;
    BitSet absorbable; // It might be absorbed, were it infinite.
    // It may be infinite because an active value is zero. It then has a finite reciprocal, which
    // has a slope: 1 / (1 / x) is x.
    BitSet behind_pole;
} Extremes;

Extremes find_extremes(const FlowGraph *graph);

// Whether the op's result may be infinite because this operand is zero.
bool is_pole(const Op *op, int operand);
bool may_give_infinity(const Op *op); // From finite operands.

#endif
