// graph.h: a function's control flow as C spells it, before it is given structure.
#ifndef ADC_FRONTEND_LOWER_GRAPH_H
#define ADC_FRONTEND_LOWER_GRAPH_H

#include "ir/builder.h"

typedef struct BasicBlock BasicBlock;
typedef struct Cycle Cycle;
typedef ARRAY(BasicBlock *) BasicBlockList;

// Ops that run in sequence. A block with no successors is the function's end or a `repeat`.
struct BasicBlock {
    Region *ops; // With no yield.
    Op *branch;  // If there are two successors: an empty IF, the last of the ops.
    BasicBlock *successors[2];
    int successor_count;
    int position; // In the order of the source.
    Location location;
    unsigned loop_flags; // For the LOOP that it heads, if it does.

    // Set by `find_cycles`.
    bool is_reachable;
    int entry_count; // The edges that lead to it.
    Cycle *cycle;    // The innermost that it is in, or null.
};

// A strongly connected set of blocks. It may be entered at others than its header.
struct Cycle {
    Cycle *parent;
    BasicBlock *header;
    BasicBlock *repeat; // Takes the header's place as the target of the edges from within.
    int first_position, last_position;
    int entry_count, exit_count; // The edges that cross its boundary.
};

bool cycle_contains(const Cycle *cycle, const BasicBlock *block); // A null cycle contains all.

// Each of these takes all the blocks, in the order of the source. The first is the entry.

// Leaves a graph without cycles, and without edges to blocks that only jump.
void find_cycles(Module *module, BasicBlockList blocks);
// Moves the ops of the blocks to `b`, nested in IFs and LOOPs. None is duplicated.
void structure_graph(Builder *b, BasicBlockList blocks);

#endif
