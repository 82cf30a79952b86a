// sets.h: the operations on sets that plain ops and calls with rules share. A null set is empty.
#ifndef ADC_TRANSFORM_SPARSE_SETS_H
#define ADC_TRANSFORM_SPARSE_SETS_H

#include "transform/derive/cells.h"
#include "transform/derive/sweeps/runs.h"
#include "transform/sparse/walk.h"

// The second derivatives of an op by its two sides. runtime/helpers/pattern.c reads these bits.
typedef enum {
    CURVED_NOWHERE = 0,
    CURVED_IN_FIRST = 1,
    CURVED_IN_SECOND = 2,
    CURVED_ACROSS = 4,
} Curvature;

Value *as_handle(Builder *b, Value *set); // A float.
Value *combine_sets(const PatternWalk *walk, Builder *b, Value *first, Value *second,
                    unsigned curvature);
// The union over `count` operands from `first` on.
Value *set_of_operands(const PatternWalk *walk, Builder *b, const Op *op, int first, int count);
void give_set(const PatternWalk *walk, Builder *b, const Value *result, Value *set);

void save_cell(const PatternWalk *walk, Builder *b, Value *cell); // Before it is changed.
void add_to_cell(const PatternWalk *walk, Builder *b, Value *cell, Value *set);
// The shadow's elements, in all of the block that it lies in. The start is null if there is none.
ArrayRuns block_around(const PatternWalk *walk, Builder *b, Value *shadow);

typedef struct {
    CellVisitor visitor; // First, so that a visit can find the rest.
    const PatternWalk *walk;
    Value *variable; // Of a rule's call: it holds the set that the visits read or add to.
} SetVisitor;

SetVisitor set_visitor(const PatternWalk *walk, void (*visit)(const CellVisitor *, Builder *, Pair),
                       Value *variable);

#endif
