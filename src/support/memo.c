// memo.c: keeps a hash table for each MemoTable that has been used.
#include "support/memo.h"

#include "support/hash.h"
#include "support/pointer_map.h"

typedef struct {
    void *record;
    UT_hash_handle hh;
} MemoEntry;

struct Memo {
    Context *context;
    PointerMap *tables; // From a MemoTable to its first entry.
};

Memo *memo_new(Context *context) {
    Memo *memo = NEW(context, Memo);
    memo->context = context;
    return memo;
}

void *memo_record(Memo *memo, const MemoTable *table, MemoKey key) {
    Context *context = memo->context;
    size_t size = sizeof *key.items * (size_t)key.count;
    MemoEntry *entries = pointer_map_find(memo->tables, table), *entry = NULL;
    HASH_FIND(hh, entries, key.items, size, entry);
    if (!entry) {
        entry = NEW(context, MemoEntry);
        entry->record = allocate(context, 1, table->record_size);
        const uint64_t *words = memcpy(allocate(context, 1, size), key.items, size);
        HASH_ADD_KEYPTR(hh, entries, words, size, entry);
        pointer_map_set(context, &memo->tables, table, entries);
    }
    return entry->record;
}
