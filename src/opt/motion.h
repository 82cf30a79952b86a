// motion.h: what the passes that move code out of loops need to know.
#ifndef ADC_OPT_MOTION_H
#define ADC_OPT_MOTION_H

#include "analysis/memory/alias.h"
#include "ir/clone.h"

bool may_exit(const Op *outer); // Control may never come out of it, so it guards what follows.
bool loop_surely_runs(Context *context, const Op *loop); // At least once, whenever it is reached.

// The pointer to the struct whose member is at that address; or null, also for a union's.
const Value *struct_of_member(const Value *address);
// Whether that struct is surely there before the op, as one of its members has just been used.
bool is_struct_at_hand(const Value *address, const Op *op);

// What a value may be computed from, in order to have it outside the op that defines it.
typedef struct {
    const Op *outer;                  // All that is defined outside this op is at hand.
    bool (*may_repeat)(const Op *op); // Says which ops may be copied.
    const Value *given;               // One more value that is at hand, or null.
} Recomputation;

// `depth` limits the length of a chain of copied ops.
bool can_recompute(const Recomputation *rules, const Value *value, int depth);
// Copies those ops. `map` must have an entry for the given value, and gains one for each copy.
Value *recompute_outside(Builder *b, Value *value, const Op *outer, ValueMap *map);
// Whether a few pure ops give the value from what is known before the loop.
bool is_fixed_in(const Value *value, const Op *loop);

// It is pure, takes and gives integers, and cannot trap. A signed one may still overflow.
bool is_safe_on_integers(const Op *op);
// Whether the IF gives only integers, and its arms hold at most so many ops, which may all run
// early.
bool could_select_integers(const Op *branch, bool (*may_run_early)(const Op *op), int most_ops);
// Has both arms of the IF run, and selects each of its results.
void replace_with_selects(Module *module, Op *branch);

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
