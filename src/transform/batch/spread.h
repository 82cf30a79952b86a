// spread.h: runs the iterations of a FOR in groups, one iteration to a lane.
//
// `open_spread` puts ahead of the loop a scalar draft that does the whole groups, and that its
// caller may edit:
//
//     for lane in [0, width):
//         for group in [0, groups):
//             the body, with its counter at lower + group * width + lane
//
// `widen_spread` replaces the outer loop with lanes, and leaves the rest to the original loop.
#ifndef ADC_TRANSFORM_BATCH_SPREAD_H
#define ADC_TRANSFORM_BATCH_SPREAD_H

#include "ir/clone.h"
#include "transform/batch/shape.h"
#include "transform/logic.h"

typedef struct {
    Logic *logic;
    Function *function;
    int width;
    Op *loop;
    Op *before;     // What came before it; all that lies between is new.
    Op *guard;      // An IF that holds the draft, and runs if there is a whole group.
    Op *lanes;      // The outer loop. Its counter is the lane's number.
    Op *groups;     // It carries what the loop does; the caller connects the results.
    Op *if_vectors; // What the count of groups passes through; null in portable code.
    Value *group_count;
    Value *counter; // What stands for the loop's counter in the draft.
} Spread;

// `condition` is a further one for going in groups, or null. A downward loop's groups start at its
// top, and its lanes run upward within each.
Spread open_spread(Logic *logic, Function *function, Op *loop, int width, Value *condition);
// An IF whose first region is run whole for one lane after another.
Op *ir_in_turn(Builder *b);
Shape *spread_shape(const Spread *spread);
void widen_spread(Spread *spread);
void close_spread(Spread *spread); // For a caller that has put its own code ahead of the draft.
void abandon_spread(Spread *spread);

// ---- order.c: keeps the side effects of a batch in the order of its items ----

typedef struct {
    const char *obstacle; // Why no part of the item can run in lanes, or null.
    bool has_effects;     // It has side effects whose order could be observed.
    bool has_sums;        // It adds to memory through uniform arguments.
    BitSet written;       // The positions of the arguments that it may write through.
} ItemOrder;

// `item` does one item's work, and all items share its arguments at the `uniform` positions. Makes
// a `+=` through one of those a sum, and fails at any other write through it. Then has the ops from
// the first to the last whose order could be told apart run for one item after another.
ItemOrder order_item(Logic *logic, Function *item, const BitSet *uniform);

// The same for items that run at once, each on a thread: sums through uniform pointers become
// atomic, and it fails at what would need an order. Returns the positions of the arguments that it
// may write through. The item may call no function with a pointer.
BitSet share_item(Module *module, Function *item, const BitSet *uniform);

#endif
