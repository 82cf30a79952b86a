// bitset.c: sets of small integers, as words of bits.
//
// Only a span of the words is held, so a set of one large number is small.
#include "support/bitset.h"

#include <string.h>

enum { WORD_BITS = 64 };

static uint64_t mask_of(int bit) { return UINT64_C(1) << (bit % WORD_BITS); }

static uint64_t word_at(const BitSet *set, int i) {
    return set->start <= i && i < set->end ? set->words[i - set->start] : 0;
}

static int smaller(int x, int y) { return x < y ? x : y; }
static int larger(int x, int y) { return x > y ? x : y; }

// A span that has to grow at least doubles, so that adding bits in order takes linear time.
static void reserve(Context *context, BitSet *set, int start, int end) {
    int held = set->end - set->start;
    if (held) {
        start = start < set->start ? larger(0, smaller(start, set->start - held)) : set->start;
        end = end > set->end ? larger(end, set->end + held) : set->end;
    }
    if (end - start == held)
        return;
    uint64_t *words = NEW_ARRAY(context, uint64_t, end - start);
    if (held)
        memcpy(words + (set->start - start), set->words, (size_t)held * sizeof *words);
    *set = (BitSet){words, start, end};
}

bool bitset_add(Context *context, BitSet *set, int bit) {
    if (bitset_has(set, bit))
        return false;
    reserve(context, set, bit / WORD_BITS, bit / WORD_BITS + 1);
    set->words[bit / WORD_BITS - set->start] |= mask_of(bit);
    return true;
}

bool bitset_unite(Context *context, BitSet *set, const BitSet *other) {
    if (bitset_is_subset(other, set))
        return false;
    int start = other->start, end = other->end;
    while (!word_at(other, start))
        start++;
    while (!word_at(other, end - 1))
        end--;
    reserve(context, set, start, end);
    for (int i = start; i < end; i++)
        set->words[i - set->start] |= other->words[i - other->start];
    return true;
}

bool bitset_unite_common(Context *context, BitSet *set, const BitSet *first, const BitSet *second) {
    bool changed = false;
    for (int i = larger(first->start, second->start); i < smaller(first->end, second->end); i++) {
        uint64_t fresh = word_at(first, i) & word_at(second, i) & ~word_at(set, i);
        if (!fresh)
            continue;
        reserve(context, set, i, i + 1);
        set->words[i - set->start] |= fresh;
        changed = true;
    }
    return changed;
}

void bitset_remove(BitSet *set, int bit) {
    if (bitset_has(set, bit))
        set->words[bit / WORD_BITS - set->start] &= ~mask_of(bit);
}

void bitset_subtract(BitSet *set, const BitSet *other) {
    for (int i = larger(set->start, other->start); i < smaller(set->end, other->end); i++)
        set->words[i - set->start] &= ~other->words[i - other->start];
}

bool bitset_has(const BitSet *set, int bit) {
    return (word_at(set, bit / WORD_BITS) & mask_of(bit)) != 0;
}

bool bitset_is_empty(const BitSet *set) { return bitset_next(set, 0) < 0; }

bool bitset_intersects(const BitSet *first, const BitSet *second) {
    for (int i = larger(first->start, second->start); i < smaller(first->end, second->end); i++)
        if (word_at(first, i) & word_at(second, i))
            return true;
    return false;
}

bool bitset_is_subset(const BitSet *part, const BitSet *whole) {
    for (int i = part->start; i < part->end; i++)
        if (word_at(part, i) & ~word_at(whole, i))
            return false;
    return true;
}

int bitset_next_outside(const BitSet *set, const BitSet *excluded, int from) {
    from = larger(from, set->start * WORD_BITS);
    uint64_t wanted = ~(mask_of(from) - 1);
    for (int i = from / WORD_BITS; i < set->end; i++, wanted = UINT64_MAX) {
        uint64_t found = word_at(set, i) & ~word_at(excluded, i) & wanted;
        if (found)
            return i * WORD_BITS + __builtin_ctzll(found);
    }
    return -1;
}

int bitset_next_common(const BitSet *first, const BitSet *second, int from) {
    from = larger(from, larger(first->start, second->start) * WORD_BITS);
    uint64_t wanted = ~(mask_of(from) - 1);
    for (int i = from / WORD_BITS; i < smaller(first->end, second->end); i++, wanted = UINT64_MAX) {
        uint64_t found = first->words[i - first->start] & second->words[i - second->start] & wanted;
        if (found)
            return i * WORD_BITS + __builtin_ctzll(found);
    }
    return -1;
}

int bitset_next(const BitSet *set, int from) { return bitset_next_common(set, set, from); }

void *bitset_record(Memo *memo, const MemoTable *table, const BitSet *set) {
    int start = set->start, end = set->end;
    while (start < end && !word_at(set, start))
        start++;
    while (start < end && !word_at(set, end - 1))
        end--;
    uint64_t words[1 + end - start];
    words[0] = start < end ? (uint64_t)start : 0;
    for (int i = start; i < end; i++)
        words[1 + i - start] = word_at(set, i);
    return memo_record(memo, table, (MemoKey){words, 1 + end - start, 0});
}
