// blocks.h: the memory of a rehearsal, as a history of writes for each block.
//
// Each take adds to the history that the lead-up left, and sees nothing of the other takes.
#ifndef ADC_ANALYSIS_FLATS_BLOCKS_H
#define ADC_ANALYSIS_FLATS_BLOCKS_H

#include "analysis/flats/terms.h"

enum { LEAD_UP = 0, MOST_TAKES = 5 }; // The takes are numbered from 1.

typedef struct Write Write;

typedef struct Block {
    const Global *global; // Whose initial value it has, or null.
    const char *name;     // May be null.
    const Write *newest[MOST_TAKES + 1];
} Block;

// A value. Integers and pointers are concrete.
typedef struct {
    Term *real;
    Block *block;
    int64_t integer;    // Or a pointer's offset in bytes.
    const Field *field; // The last that a pointer went through.
    const Function *function;
} Datum;

typedef enum { WRITE_SCALAR, WRITE_ZEROS, WRITE_COPY } WriteKind;

struct Write {
    WriteKind kind;
    int take;
    Datum address;
    int64_t size;
    Datum datum;         // Of a copy: the address of its source,
    const Write *source; // and the history there.
    const Write *older;
};

const Write *history_of(const Block *block, int take);
void add_write(Context *context, Write write); // Fills in `source` and `older`.

// Where a load gets its value.
typedef struct {
    const Write *write; // Of a scalar or of zeros. Null if the block was born with the value.
    Datum address;      // Before any copies.
    Datum start;        // Where it lay when the take began. No block if the take made it.
} Source;

Source find_source(Datum address, int take);
const Value *initial_constant(const Global *global, int64_t offset); // Null if it has none there.

#endif
