// bitset.h: sets of small non-negative integers that grow as needed. A zeroed set is empty.
#ifndef ADC_SUPPORT_BITSET_H
#define ADC_SUPPORT_BITSET_H

#include "support/memo.h"

#include <stdint.h>

typedef struct {
    uint64_t *words;
    int start, end; // The words that it holds; all the others are zero.
} BitSet;

// These return whether `set` changed.
bool bitset_add(Context *context, BitSet *set, int bit);
bool bitset_unite(Context *context, BitSet *set, const BitSet *other);
// Adds the members that the other two share.
bool bitset_unite_common(Context *context, BitSet *set, const BitSet *first, const BitSet *second);

void bitset_remove(BitSet *set, int bit);
void bitset_subtract(BitSet *set, const BitSet *other);
bool bitset_has(const BitSet *set, int bit);
bool bitset_is_empty(const BitSet *set);
bool bitset_intersects(const BitSet *first, const BitSet *second);
bool bitset_is_subset(const BitSet *part, const BitSet *whole);

// The smallest member that is at least `from`, or -1.
int bitset_next(const BitSet *set, int from);
int bitset_next_outside(const BitSet *set, const BitSet *excluded, int from);
int bitset_next_common(const BitSet *first, const BitSet *second, int from);

// The record that the table has for sets with these members.
void *bitset_record(Memo *memo, const MemoTable *table, const BitSet *set);

#define FOR_EACH_BIT(bit, set)                                                                     \
    for (int bit = bitset_next(set, 0); bit >= 0; bit = bitset_next(set, bit + 1))
#define FOR_EACH_COMMON_BIT(bit, first, second)                                                    \
    for (int bit = bitset_next_common(first, second, 0); bit >= 0;                                 \
         bit = bitset_next_common(first, second, bit + 1))

#endif
