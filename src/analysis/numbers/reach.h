// reach.h: follows a property of numbers along the graph of dependence.
//
// Sets of nodes are BitSets, in which a value's number is its index.
#ifndef ADC_ANALYSIS_NUMBERS_REACH_H
#define ADC_ANALYSIS_NUMBERS_REACH_H

#include "analysis/numbers/terrain.h"

typedef struct {
    bool is_backward;
    // Whether the property passes between an arithmetic op's operand and its result. Null: always.
    bool (*passes)(const Terrain *terrain, const Op *op, int operand);
    bool stays_in_expression; // It enters no memory, and no later iteration.
    // It enters no product that is in more loops than `depth`, where a guard would cost too much.
    bool spares_inner_loops;
    int depth;
    bool (*is_barred)(const Terrain *terrain, const Op *op); // Null, or arithmetic not to enter.
    const BitSet *within; // If not null, it enters no other node.
} Route;

// Adds to `reached` the node and all that it leads to, but goes no further from what is there.
void reach_from_node(const Terrain *terrain, Route route, int node, BitSet *reached);
void reach_from_value(const Terrain *terrain, Route route, const Value *value, BitSet *reached);
void reach_from_results(const Terrain *terrain, Route route, const Op *op, BitSet *reached);

static inline bool is_reached(const BitSet *reached, const Value *value) {
    return !ir_is_constant(value) && bitset_has(reached, value->index);
}

// Of the first two operands of a product: the other one. Else null.
Value *cofactor_of(const Op *op, int operand);
bool is_product_or_quotient(const Op *op);
bool scales_state(const Terrain *terrain, const Op *op); // It is one of those, in a state.

#endif
