// memo.h: tables of zero-initialised records, each of which its owner looks up by a key of words.
#ifndef ADC_SUPPORT_MEMO_H
#define ADC_SUPPORT_MEMO_H

#include "support/array.h"

#include <stdint.h>

typedef struct Memo Memo;

// The file that owns a table defines one of these as a static constant. Its address names the
// table.
typedef struct {
    size_t record_size;
} MemoTable;

// A key is spelled out as words, so that no padding is ever compared.
typedef ARRAY(uint64_t) MemoKey;

#define MEMO_KEY(...)                                                                              \
    ((MemoKey){(uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})), 0})

Memo *memo_new(Context *context);
// The record for the key, which is zeroed if it is new. It never moves.
void *memo_record(Memo *memo, const MemoTable *table, MemoKey key);

#endif
