// order.h: keeps the side effects of a batch in the order of its items.
#ifndef ADC_TRANSFORM_BATCH_ORDER_H
#define ADC_TRANSFORM_BATCH_ORDER_H

#include "transform/logic.h"

typedef struct {
    const char *obstacle; // Why no part of the item can run in lanes, or null.
    bool has_effects;     // Whose order could be told apart.
    bool has_sums;        // Through uniform arguments.
    BitSet written;       // The positions of the arguments that it may write through.
} ItemOrder;

// `item` does one item's work, and all items share its arguments at the `uniform` positions. Makes
// a `+=` through one of those a sum, and fails at any other write through it. Then has the ops from
// the first to the last whose order could be told apart run for one item after another.
ItemOrder order_item(Logic *logic, Function *item, const BitSet *uniform);

// The same for items that run at once, each on a thread: sums through uniform pointers become
// atomic, and it fails at what would need an order. Gives what `written` does. The item may call no
// function with a pointer.
BitSet share_item(Module *module, Function *item, const BitSet *uniform);

#endif
