// bitset.c: sets of small integers, as words of bits. Words past the end count as zero.
#include "support/bitset.h"

#include <string.h>

enum { WORD_BITS = 64 };

static uint64_t mask_of(int bit) { return UINT64_C(1) << (bit % WORD_BITS); }

static uint64_t word_at(const BitSet *set, int i) {
    return i < set->word_count ? set->words[i] : 0;
}

static void make_room(Context *context, BitSet *set, int word_count) {
    if (word_count <= set->word_count)
        return;
    uint64_t *words = NEW_ARRAY(context, uint64_t, word_count);
    if (set->word_count)
        memcpy(words, set->words, (size_t)set->word_count * sizeof *words);
    *set = (BitSet){words, word_count};
}

bool bitset_add(Context *context, BitSet *set, int bit) {
    if (bitset_has(set, bit))
        return false;
    make_room(context, set, bit / WORD_BITS + 1);
    set->words[bit / WORD_BITS] |= mask_of(bit);
    return true;
}

bool bitset_unite(Context *context, BitSet *set, const BitSet *other) {
    if (bitset_is_subset(other, set))
        return false;
    make_room(context, set, other->word_count);
    for (int i = 0; i < other->word_count; i++)
        set->words[i] |= other->words[i];
    return true;
}

void bitset_remove(BitSet *set, int bit) {
    if (bitset_has(set, bit))
        set->words[bit / WORD_BITS] &= ~mask_of(bit);
}

bool bitset_has(const BitSet *set, int bit) {
    return (word_at(set, bit / WORD_BITS) & mask_of(bit)) != 0;
}

bool bitset_is_empty(const BitSet *set) { return bitset_next(set, 0) < 0; }

bool bitset_intersects(const BitSet *first, const BitSet *second) {
    for (int i = 0; i < first->word_count; i++)
        if (first->words[i] & word_at(second, i))
            return true;
    return false;
}

bool bitset_is_subset(const BitSet *part, const BitSet *whole) {
    for (int i = 0; i < part->word_count; i++)
        if (part->words[i] & ~word_at(whole, i))
            return false;
    return true;
}

int bitset_next(const BitSet *set, int from) {
    uint64_t wanted = ~(mask_of(from) - 1);
    for (int i = from / WORD_BITS; i < set->word_count; i++, wanted = UINT64_MAX)
        if (set->words[i] & wanted)
            return i * WORD_BITS + __builtin_ctzll(set->words[i] & wanted);
    return -1;
}
