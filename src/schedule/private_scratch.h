// private_scratch.h: copies of a fused loop's scratch memory, for iterations that run together.
#ifndef ADC_SCHEDULE_PRIVATE_SCRATCH_H
#define ADC_SCHEDULE_PRIVATE_SCRATCH_H

#include "ir/builder.h"

typedef struct {
    Module *module;
    const Op *loop;  // The fused loop.
    const Op *whole; // The op that holds all the code that was made from that loop.
    Op *worker;      // The loop that gets the copies, which are made just before it.
    Value *tape;
    const char *suffix; // It is appended to the names of the copies.
} ScratchSite;

bool is_copyable_scratch(const ScratchSite *site, const Value *pointer);
void copy_scratch(const ScratchSite *site);

#endif
