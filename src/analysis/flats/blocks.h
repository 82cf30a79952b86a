// blocks.h: the memory of a rehearsal, as a history of writes for each block.
//
// Each trial adds to the history that the prefix left, and sees nothing of the other trials.
#ifndef ADC_ANALYSIS_FLATS_BLOCKS_H
#define ADC_ANALYSIS_FLATS_BLOCKS_H

#include "analysis/flats/terms.h"

enum { PREFIX = 0, MOST_TRIALS = 5 }; // The trials are numbered from 1.

typedef struct Write Write;

typedef struct TrialBlock {
    const Global *global; // The global whose initial value it has, or null.
    const char *name;     // May be null.
    const Write *newest[MOST_TRIALS + 1];
} TrialBlock;

// A value. Integers and pointers are concrete.
typedef struct {
    RealTerm *real;
    TrialBlock *block;
    int64_t integer;    // Or a pointer's offset in bytes.
    const Field *field; // The last member that a pointer went through.
    const Function *function;
} Datum;

typedef enum { WRITE_SCALAR, WRITE_ZEROS, WRITE_COPY } WriteKind;

struct Write {
    WriteKind kind;
    int trial;
    Datum address;
    int64_t size;
    Datum datum;         // What is written; for a copy, the address of its source.
    const Write *source; // For a copy: the history of its source.
    const Write *older;
};

const Write *history_of(const TrialBlock *block, int trial);
void add_write(Context *context, Write write); // Fills in `source` and `older`.

// Where a load gets its value.
typedef struct {
    const Write
        *write;    // Of a scalar or of zeros. Null if the block has held the value from the start.
    Datum address; // Before any copies.
    Datum start;   // Where it lay when the trial began. No block if the trial made it.
} Source;

Source find_source(Datum address, int trial);
const Value *initial_constant(const Global *global, int64_t offset); // Null if it has none there.

#endif
