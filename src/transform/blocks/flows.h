// flows.h: how derivatives get from the inputs to the outputs, where blocks can follow them.
//
// A value is *closed* if it is computed from a fixed number of loads of inputs. It is *open* if it
// holds a sum that a loop carries, or what an output held before. An open value may only be added
// to, scaled by a constant, and written to an output. Each closed value that is so written, or is
// added to an open one, is a *contribution* to that write.
#ifndef ADC_TRANSFORM_BLOCKS_FLOWS_H
#define ADC_TRANSFORM_BLOCKS_FLOWS_H

#include "transform/blocks/blocks.h"

// runtime/helpers/blocks.c has the same numbers.
typedef enum { WRITE_ADDS, WRITE_REPLACES, WRITE_CLEARS_RANGE } WriteKind;

// An op that writes to an output. The yield of the result is one.
typedef struct {
    const Op *op;
    const BlockSide *side;
    WriteKind kind;
    int number;
    bool has_contributions;
    bool takes_earlier_sum; // Some of those are made before the branch that holds it.
} OutputWrite;

// One step from a contribution to its write: a product, a quotient or a negation.
typedef struct Scaling {
    const Op *op;
    int operand; // The one that the contribution passes through.
    const struct Scaling *next;
} Scaling;

typedef struct Contribution {
    const Value *value;
    const Scaling *scaling;
    const OutputWrite *write;
    struct Contribution *next;
} Contribution;

// The tables go by the indices of the entry's ops and values.
typedef struct {
    const BlockProblem *problem;
    const Activity *activity;
    BitSet needed, open;          // Values whose derivatives reach an output, and some of those.
    OutputWrite **writes;         // Null for other ops.
    Contribution **contributions; // Those that are made just before each op.
    int write_count;
    const char *obstacle; // Null if blocks can follow all of them.
} BlockFlows;

BlockFlows find_flows(const BlockProblem *problem);

// The side that a pointer surely leads into, or that an argument is. Null if there is none.
const BlockSide *side_at(const BlockFlows *flows, const Value *value);
// Whether the value is computed before the op, on every path to it.
bool is_at_hand(const Value *value, const Op *op);

#endif
