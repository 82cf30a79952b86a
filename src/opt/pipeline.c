// pipeline.c: the orders in which the passes run.
#include "opt/pipeline.h"

#include "ir/verify.h"
#include "opt/passes.h"

// Passes feed each other, so each list is repeated until it changes nothing, or this often.
enum { MOST_ROUNDS = 12 };

typedef struct {
    const char *name;
    bool (*run)(Module *module, Function *function);
} Pass;

// Each list ends with a null pass.
static const Pass plain_passes[] = {
    {"promote", promote_variables},
    {"dead-code", remove_dead_code},
    {"fold", fold_operations},
    {"dead-code", remove_dead_code},
    {NULL, NULL},
};

static const Pass prepare_passes[] = {
    {"inline", inline_calls},
    {"promote", promote_variables},
    {"dead-code", remove_dead_code},
    {"fold", fold_operations},
    {"common-values", merge_common_values},
    {"dead-code", remove_dead_code},
    {NULL, NULL},
};

static const Pass simplify_passes[] = {
    {"promote", promote_variables},  {"dead-code", remove_dead_code},
    {"fold", fold_operations},       {"common-values", merge_common_values},
    {"dead-code", remove_dead_code}, {NULL, NULL},
};

static bool run_once(Module *module, Function *function, const Pass *passes) {
    bool changed = false;
    for (const Pass *pass = passes; pass->run; pass++) {
        changed |= pass->run(module, function);
        if (module->context->verify_passes)
            ir_verify(module, function, pass->name);
    }
    return changed;
}

static void run_until_settled(Module *module, Function *function, const Pass *passes) {
    int rounds = 1;
    while (run_once(module, function, passes) && rounds < MOST_ROUNDS)
        rounds++;
}

void prepare_function(Module *module, Function *function, OptimizationLevel level) {
    run_until_settled(module, function, level == OPTIMIZE_TUNED ? prepare_passes : plain_passes);
}

void simplify_function(Module *module, Function *function, OptimizationLevel level) {
    run_until_settled(module, function, level == OPTIMIZE_TUNED ? simplify_passes : plain_passes);
}
