// kernel.h: what comes before and after the derivative of a kernel.
//
// Between the two, a kernel is differentiated as the function that one thread runs. The adjoint of
// a barrier is a barrier, so the reverse sweep goes through the same phases in the opposite order.
// In a phase, a cell that one thread writes is no other's business, and so is its adjoint; but many
// may read one cell, and then they all add to its adjoint.
#ifndef ADC_GPU_DERIVE_KERNEL_H
#define ADC_GPU_DERIVE_KERNEL_H

#include "analysis/loops/variation.h"
#include "ir/builder.h"
#include "support/pointer_map.h"
#include "transform/logic.h"

// ---- prepare.c ----

extern const KernelSteps kernel_steps;

// Makes a kernel of `derivative`, which does one thread's share of the derivative of `source`.
void finish_kernel(Logic *logic, const Function *source, Function *derivative);
// The axes along which the launch of such a derivative must have size 1.
Axes *single_axes_of(const Module *module, const Function *kernel);
// Whether the function, or one that it calls, makes sense only within a launch; and where.
const Op *find_thread_op(Module *module, Function *function);

// ---- loops.c ----

// Rewrites loops that stride over the launch, halve or double, so that they can be counted.
void reshape_kernel_loops(Module *module, Function *kernel);

// ---- selections.c ----

void select_integers(Module *module, Function *kernel);

// ---- hazards.c ----

_Noreturn void refuse_in_kernel(Context *context, const Op *op, const char *message,
                                const char *advice);
// Leaves to one thread a store that many would repeat. Fails on what no rewriting can mend.
void settle_hazards(Module *module, Function *kernel);
// Fails unless the derivative is right when the kernel's threads run it together.
void check_kernel_activity(const Activity *activity);

// ---- groups.c ----

// Threads along x that have one `number / size`.
typedef struct {
    Value *number; // Null if there is no such group.
    int64_t size;
} Grouping;

// The group whose threads all make the store, if any does, and to one cell.
Grouping grouping_of(Context *context, const Variation *variation, const Op *store);
Value *leads_group(Builder *b, Grouping grouping);

// ---- exits.c ----

// Has the threads that return early stay for the barriers that follow, doing nothing else.
void keep_threads_for_barriers(Module *module, Function *kernel);

// ---- warps.c ----

// Leaves in each mask only threads that reach its op, and gives each shuffle a form that
// `transpose_shuffle` takes. Returns whether the kernel has any op of a warp.
bool settle_warps(Module *module, Function *kernel);

// ---- shuffles.c ----

Value *source_rank(Builder *b, Shuffle shuffle); // Of the thread that this one reads from.
// The sum of `adjoint` over the threads that read from this one. Unless it is an OP_SHUFFLE, all
// of them must have the same amount.
Value *transpose_shuffle(Builder *b, Shuffle shuffle, Value *adjoint);

// ---- threads.c ----

Value *thread_number(Builder *b);        // Within its block, over all axes.
Value *thread_count(Builder *b);         // Of a block.
Value *index_along(Builder *b, int bit); // `bit` is as in Axes.
Value *size_along(Builder *b, int bit);
Value *add_shared(Builder *b, const Type *element, Value *count, const char *name);
// The block's threads zero the array between them. A barrier has to follow.
void clear_together(Builder *b, Value *array, Value *count);

// ---- ownership.c ----

// The plain accumulations that may meet another thread's, where the launch spans only those axes.
OpList find_contended_sums(Module *module, Function *kernel, Axes spanned);

// Such an accumulation of derivatives has been made atomic. The user's own lack the second flag.
enum { CONTENDED_FLAGS = OP_ATOMIC | OP_RELAXED };

static inline bool is_contended_sum(const Op *op) {
    return op->code == OP_ACCUMULATE && (op->flags & CONTENDED_FLAGS) == CONTENDED_FLAGS;
}

// ---- tiles/ ----

// Adds a version for one shape of block, in which contended sums to shared memory are gathers where
// they can be. Returns whether the kernel has changed, and then it wants simplifying.
bool gather_in_tiles(Logic *logic, Function *kernel, Axes spanned);

// ---- warp_sums.c ----

// How many threads can add up values of that type by shuffles, or 0 if the target has none for it.
int summing_warp_size(const Module *module, const Type *type);
// All threads of the warp have to run this. Each of them adds to its own term only those of the
// next `reach - 1` threads, and the first of such a run gets their sum.
Value *sum_over_warp(Builder *b, Value *term, Value *reach);

// Finds out, as the kernel runs, where all the threads of a warp are present.
typedef struct {
    Module *module;
    int size;
    PointerSet *divergent; // The IFs on which the threads of a block may disagree.
    PointerMap *answers;   // By region.
} WarpCensus;

WarpCensus start_census(Module *module, const Function *kernel, const Variation *variation);
// Whether the threads that enter the region all run it equally often.
bool can_meet_in_warps(const Variation *variation, const Region *region);
Value *is_warp_whole(WarpCensus *census, const Region *region); // In such a region.

// ---- sums.c ----

// `sums` are atomic accumulations of scalars. Those that cannot be reduced stay as they are.
// `are_unread` promises that the kernel does nothing to their cells but add.
// Returns whether any was, and then the kernel wants simplifying.
bool reduce_in_blocks(Module *module, Function *kernel, OpList sums, bool are_unread);

#endif
