// draft.h: the steps that make a spread loop fit for lanes, or find that it is not.
//
// They edit only the draft, which is a copy of the loop, so giving up costs nothing. An *obstacle*
// is the reason for giving up, as --explain words it.
#ifndef ADC_SCHEDULE_LANES_DRAFT_H
#define ADC_SCHEDULE_LANES_DRAFT_H

#include "analysis/loops/footprint.h"
#include "schedule/schedule.h"
#include "transform/batch/spread.h"

typedef struct {
    Value *condition; // Null if there is nothing to test.
    ValueList bases; // Under it, no access through one of these conflicts with one through another.
    PointerSet *partitioned; // Bases through which no two iterations depend on each other.
} OverlapTest;

typedef struct {
    Spread spread;
    OverlapTest overlap;
    Module *module;
    Aliases aliases;
    Value *tape;      // Lasts through all the groups.
    Value *step_tape; // Is cleared after each.
    ValueList sums;   // A variable for each value that the loop carries.
    Op *scatters;     // Where the lanes take turns to update cells that they may share; or null.
} LoopDraft;

// ---- sums.c ----

const char *carried_obstacle(Context *context, const Op *loop);
// Leaves the loop over groups carrying only sums of derivatives, each from zero. The terms of other
// sums are added one lane after another.
const char *separate_sums(LoopDraft *draft);
void connect_sums(const LoopDraft *draft); // Starts the remainder from what the groups came to.

// ---- scatters.c ----

void scatter_in_turn(LoopDraft *draft); // Sets its `scatters`, if it has any that can wait.

// ---- independence.c ----

const char *memory_obstacle(LoopDraft *draft, const Shape *shape);
// Whether nothing writes what the load reads, from the start of `first` to the end of the op in its
// region that holds the load.
bool is_unwritten_since(LoopDraft *draft, const Op *first, const Op *load);

// ---- overlap.c ----

OverlapTest test_overlap(Module *module, Op *loop); // Ahead of the loop. Needs numbered values.

// ---- neighbours.c ----

bool gather_neighbours(Module *module, Function *function); // Once its loops are in lanes.

// ---- jam.c ----

enum { JAMMED_ROWS = 4 };

bool gains_from_jamming(Context *context, Function *function, const Op *loop);
void jam_spread(Spread *spread); // In place of `widen_spread`, for a draft of that many rows.

// ---- staging.c ----

// Gathers once, into interleaved memory, what inner loops would gather again and again.
void stage_gathers(LoopDraft *draft, const Shape *shape);

// ---- cost.c ----

int choose_width(const Op *loop);
bool spans_sparse_row(const Op *loop); // From `start[i]` to `start[i + 1]`.
bool is_stream(const Op *loop); // Plain arithmetic on consecutive cells. Needs numbered values.
bool compilers_vectorize(const Op *loop); // Needs numbered values.
bool runs_better_upward(const Op *loop);  // If its iterations are independent.
// The time of the draft in lanes, over its time one iteration after another.
double relative_cost(const LoopDraft *draft, const Shape *shape);
// Has the loop stay scalar in the code for the narrowest vectors, unless it clearly gains there
// too.
void weigh_narrow_vectors(const LoopDraft *draft, const Shape *shape);
// On one run of the loop. It is 0 unless the gain is clear.
double cycles_saved(const LoopDraft *draft, const Shape *shape);

#endif
