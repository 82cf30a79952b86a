// bitset.h: sets of small non-negative integers that grow as needed. A zeroed set is empty.
#ifndef ADC_SUPPORT_BITSET_H
#define ADC_SUPPORT_BITSET_H

#include "support/context.h"

#include <stdint.h>

typedef struct {
    uint64_t *words;
    int start, end; // The words that it holds; all the others are zero.
} BitSet;

// These two return whether `set` changed.
bool bitset_add(Context *context, BitSet *set, int bit);
bool bitset_unite(Context *context, BitSet *set, const BitSet *other);

void bitset_remove(BitSet *set, int bit);
bool bitset_has(const BitSet *set, int bit);
bool bitset_is_empty(const BitSet *set);
bool bitset_intersects(const BitSet *first, const BitSet *second);
bool bitset_is_subset(const BitSet *part, const BitSet *whole);

// The smallest member that is at least `from`, or -1.
int bitset_next(const BitSet *set, int from);

#define FOR_EACH_BIT(bit, set)                                                                     \
    for (int bit = bitset_next(set, 0); bit >= 0; bit = bitset_next(set, bit + 1))

#endif
