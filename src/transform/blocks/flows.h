// flows.h: how derivatives get from the inputs to the outputs, where blocks can follow them.
//
// A value is *closed* if it is computed from a fixed number of inputs and of reads of cells. It is
// *open* if it holds a sum that a loop carries, or what a cell held before. An open value may only
// be added to, scaled by a constant, and written. Each closed value that is so written, or is added
// to an open one, is a *contribution* to that write. Sums thus cost no products at run time.
//
// Where anything else is done with an open value, its sources are *cut*: a load becomes a read of
// its cell, and a carried value gets a cell of its own.
#ifndef ADC_TRANSFORM_BLOCKS_FLOWS_H
#define ADC_TRANSFORM_BLOCKS_FLOWS_H

#include "transform/blocks/blocks.h"

// What a layout lists. runtime/helpers/blocks.c has the same numbers.
typedef enum {
    EVENT_ADD,
    EVENT_REPLACE,
    EVENT_CLEAR,
    EVENT_READ,
    EVENT_ENTRY,
    EVENT_LINK
} EventKind;

// A write to a cell: a store, the yield of the result, or the handing on of a carried value.
typedef struct CellWrite {
    const Op *op;
    const Value *value;   // Null if it clears a range.
    const Value *pointer; // Null unless the cell is in memory.
    const BlockSide *side;
    int carried;    // Which cell of `carriers` it is.
    EventKind kind; // One of the first three.
    int name;
    bool has_contributions;
    bool takes_earlier_sum; // Some of those are made before the branch that holds it.
    struct CellWrite *next; // Of the same op.
} CellWrite;

// One step from a contribution to its write: a product, a quotient or a negation.
typedef struct Scaling {
    const Op *op;
    int operand; // The one that the contribution passes through.
    const struct Scaling *next;
} Scaling;

typedef struct Contribution {
    const Value *value;
    const Scaling *scaling;
    const CellWrite *write;
    struct Contribution *next;
} Contribution;

// The tables go by the indices of the entry's ops and values.
typedef struct {
    const BlockProblem *problem;
    const Activity *activity;
    ARRAY(const BlockSide *) sides; // The problem's, and then the arrays in between.
    const BlockSide *carriers;      // It has a cell for each carried value, by its result's index.
    BitSet written;                 // The objects that the entry writes, its own among them.
    BitSet needed;                  // The values whose derivatives reach an output.
    BitSet open, cut;
    CellWrite **writes;           // Those that each op makes.
    Contribution **contributions; // Those that are made just before each op.
    int write_count, space_count;
    const char *obstacle; // Null if blocks can follow all of them.
} BlockFlows;

// ---- cells.c: the sides, their writes, and the values that matter ----

BlockFlows find_cells(const BlockProblem *problem);
void give_up(BlockFlows *flows, const char *obstacle);
CellWrite *add_cell_write(BlockFlows *flows, CellWrite model);
// The side that a pointer surely leads into, or that an argument is. Null if there is none.
const BlockSide *side_at(const BlockFlows *flows, const Value *value);

// ---- sums.c ----

void follow_sums(BlockFlows *flows); // Finds the contributions, and cuts what it has to.
// Whether the value is computed before the op, on every path to it.
bool is_at_hand(const Value *value, const Op *op);

// ---- worth.c ----

void weigh_blocks(BlockFlows *flows); // Gives up where colouring is likely to be faster.
bool is_decided_by_inputs(const Activity *activity,
                          const Op *op); // Whether it runs in its iteration.

#endif
