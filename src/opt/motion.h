// motion.h: what the passes that move code out of loops need to know.
#ifndef ADC_OPT_MOTION_H
#define ADC_OPT_MOTION_H

#include "analysis/memory/alias.h"

bool may_exit(const Op *op); // Control may never come out of it, so it guards what follows.
bool loop_surely_runs(const Op *loop); // At least once, whenever it is reached.

// What one loop does to memory, gathered when it is first asked for. Work on one loop at a time.
typedef struct {
    Op *loop;
    Aliases *aliases;
    MemoryEffectList effects;
    bool is_gathered;
} LoopMemory;

MemoryEffectList loop_effects(LoopMemory *memory);

// The next two take an access whose address is the same in every iteration.
bool is_load_unchanged(LoopMemory *memory, const Op *load);
// Whether a value can stand in for the place of a store or accumulation until the loop ends.
bool can_carry_place(LoopMemory *memory, const Op *access);

#endif
