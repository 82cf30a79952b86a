// pipeline.c: the orders in which the passes run.
//
// Passes feed each other, so a list is repeated until it changes nothing. The cheap clean-up
// settles before any pass that restructures, which then sees predicates and counters in their
// plainest form.
#include "opt/pipeline.h"

#include "ir/verify.h"
#include "opt/passes.h"

enum { MOST_ROUNDS = 16, MOST_ROUNDS_IF_HUGE = 2, HUGE_FUNCTION = 50000 };

typedef struct {
    const char *name;
    bool (*run)(Module *module, Function *function);
} Pass;

// Each list ends with a null pass.
static const Pass plain_cleanup[] = {
    {"promote", promote_variables},
    {"dead-code", remove_dead_code},
    {"fold", fold_operations},
    {NULL, NULL},
};

static const Pass tuned_cleanup[] = {
    {"promote", promote_variables},
    {"dead-code", remove_dead_code},
    {"fold", fold_operations},
    {"common-values", merge_common_values},
    {NULL, NULL},
};

static const Pass plain_passes[] = {
    {"counted-loops", count_loops},
    {"split-loops", split_shared_loops},
    {NULL, NULL},
};

static const Pass prepare_passes[] = {
    {"inline", inline_calls},       {"hoist", hoist_integers},
    {"counted-loops", count_loops}, {"induction", close_inductions},
    {"unroll", unroll_loops},       {"split-loops", split_shared_loops},
    {"sink", sink_into_branches},   {NULL, NULL},
};

static const Pass simplify_passes[] = {
    {"guard-loops", guard_loops},    {"hoist", hoist_invariants},  {"counted-loops", count_loops},
    {"induction", close_inductions}, {"unroll", unroll_loops},     {"carry-memory", carry_memory},
    {"defer-sums", defer_sums},      {"sink", sink_into_branches}, {NULL, NULL},
};

static const Pass final_passes[] = {
    {"dead-code", remove_dead_code},
    {"sink-variables", sink_variables},
    {"type-blocks", type_blocks},
    {NULL, NULL},
};

static bool run_pass(Module *module, Function *function, const Pass *pass) {
    bool changed = pass->run(module, function);
    if (module->context->verify_passes)
        ir_verify(module, function, pass->name);
    return changed;
}

static bool run_once(Module *module, Function *function, const Pass *passes) {
    bool changed = false;
    for (const Pass *pass = passes; pass->run; pass++)
        changed |= run_pass(module, function, pass);
    return changed;
}

bool is_huge(const Function *function) {
    int size = 0;
    FOR_EACH_NESTED_OP (op, function->body)
        if (++size > HUGE_FUNCTION)
            return true;
    return false;
}

// A huge function gets few rounds: each is slow, and nearly always finds some small change that
// would call for another.
static int most_rounds(const Function *function) {
    return is_huge(function) ? MOST_ROUNDS_IF_HUGE : MOST_ROUNDS;
}

// Goes round until every pass in turn has changed nothing.
static void settle(Module *module, Function *function, const Pass *cleanup) {
    int count = 0;
    while (cleanup[count].run)
        count++;
    int most_runs = most_rounds(function) * count;
    for (int run = 0, idle = 0; idle < count && run < most_runs; run++) {
        const Pass *pass = &cleanup[run % count];
        bool leaves_itself_nothing = pass->run == remove_dead_code;
        idle = run_pass(module, function, pass) ? leaves_itself_nothing : idle + 1;
    }
}

static void optimize(Module *module, Function *function, const Pass *passes, const Pass *cleanup) {
    settle(module, function, cleanup);
    for (int left = most_rounds(function); left > 0 && run_once(module, function, passes); left--)
        settle(module, function, cleanup);
}

void prepare_function(Module *module, Function *function, OptimizationLevel level) {
    if (level == OPTIMIZE_TUNED)
        optimize(module, function, prepare_passes, tuned_cleanup);
    else
        optimize(module, function, plain_passes, plain_cleanup);
}

void simplify_function(Module *module, Function *function, OptimizationLevel level) {
    if (level == OPTIMIZE_TUNED)
        optimize(module, function, simplify_passes, tuned_cleanup);
    else
        settle(module, function, plain_cleanup);
    run_once(module, function, final_passes);
}

void tidy_function(Module *module, Function *function, OptimizationLevel level) {
    settle(module, function, level == OPTIMIZE_TUNED ? tuned_cleanup : plain_cleanup);
    run_once(module, function, final_passes);
}
