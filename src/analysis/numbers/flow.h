// flow.h: the activity graph, with its large cycles and each op's loop depth.
#ifndef ADC_ANALYSIS_NUMBERS_FLOW_H
#define ADC_ANALYSIS_NUMBERS_FLOW_H

#include "analysis/activity/activity.h"

enum { DEEPEST_LOOP = 6 }; // Deeper ones count as this deep.

typedef struct {
    Context *context;
    const Activity *activity;
    int *depths; // By op index: how many loops are around it, counting those of its callers.
    // The nodes of the activity graph that feed back into themselves through much arithmetic,
    // as in a simulation or a filter, and unlike an array that is rescaled in place.
    BitSet state;
    OpList arithmetic; // The ops that compute floating values, those of the deepest loops first.
} FlowGraph;

FlowGraph build_flow_graph(const Activity *activity);

// Whether the op computes floating results from its operands alone.
bool is_real_arithmetic(const Op *op);
const Value *value_of_node(const FlowGraph *graph, int node); // Null for memory and calls.

static inline int depth_of(const FlowGraph *graph, const Op *op) {
    return graph->depths[op->index];
}

// ---- reach.c: follows a property of numbers along the graph ----

// Sets of nodes are BitSets, in which a value's number is its index.

// Which edges a search follows.
typedef struct {
    bool is_backward;
    // Whether the property passes between an arithmetic op's operand and its result. Null: always.
    bool (*passes)(const FlowGraph *graph, const Op *op, int operand);
    bool stays_in_expression; // It enters no memory, and no later iteration.
    // It enters no product that is in more loops than `depth`, where a guard would cost too much.
    bool spares_inner_loops;
    int depth;
    bool (*is_barred)(const FlowGraph *graph, const Op *op); // Null, or arithmetic not to enter.
    const BitSet *within; // If not null, it enters no other node.
} Traversal;

// Adds to `reached` the node and all that it leads to, but goes no further from what is there.
void reach_from_node(const FlowGraph *graph, Traversal traversal, int node, BitSet *reached);
void reach_from_value(const FlowGraph *graph, Traversal traversal, const Value *value,
                      BitSet *reached);
void reach_from_results(const FlowGraph *graph, Traversal traversal, const Op *op, BitSet *reached);

// Of the first two operands of a product: the other one. Else null.
Value *cofactor_of(const Op *op, int operand);
bool scales_state(const FlowGraph *graph, const Op *op); // It multiplies or divides in a state.

#endif
