// logic.h: what the transforms share: their options, and a memo of the variants that they have
// made.
//
// A transform meets a call by asking for the callee's variant. Each has its own table in the memo,
// and its own key. It enters a variant before it builds the body, which is how recursion ends.
#ifndef ADC_TRANSFORM_LOGIC_H
#define ADC_TRANSFORM_LOGIC_H

#include "analysis/activity/activity.h"
#include "ir/builder.h"
#include "ir/warp.h"
#include "opt/pipeline.h"

typedef struct Logic Logic;

// The steps that only a kernel needs, which `gpu/` supplies.
typedef struct {
    void (*prepare)(Logic *logic, Function *kernel); // In place of `prepare_function`.
    void (*check_activity)(const Activity *activity);
    void (*clear_shared)(Builder *b, Value *array, Value *count);
    Value *(*transpose_shuffle)(Builder *b, Shuffle shuffle, Value *adjoint);
} KernelSteps;

struct Logic {
    Module *module;
    OptimizationLevel level;
    bool explain;               // The transforms report their decisions as remarks.
    bool keeps_unprepared;      // Truncation needs that: set it before anything is prepared.
    const KernelSteps *kernels; // May be null if the module has no kernel.
    Memo *memo;
    // The working copies that have derivatives in the latest subject, even if that was refused.
    FunctionList last_differentiated;
};

Logic *logic_new(Module *module, OptimizationLevel level, bool explain);
// Forgets every variant. The functions stay in the module.
void logic_clear(Logic *logic);
// The place for a variant, in a table whose records start with one. It holds null if the variant is
// yet to be made; otherwise `--explain` reports the hit.
Function **logic_variant(Logic *logic, const MemoTable *table, MemoKey key);

// The function as the transforms see it: promoted, inlined and simplified. It must have a body.
Function *logic_prepared(Logic *logic, Function *function);
// The body from before it was prepared, if that was kept. Null if the function has no body.
Region *body_as_written(const Module *module, const Function *function);

void explain(const Logic *logic, Location location, const char *pattern, ...) PRINTF_LIKE(3, 4);

#endif
