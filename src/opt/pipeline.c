// pipeline.c: the orders in which the passes run.
//
// Passes feed each other, so a list is repeated until it changes nothing. The cheap clean-up
// settles before any pass that restructures, which then sees predicates and counters in their
// plainest form.
#include "opt/pipeline.h"

#include "ir/verify.h"
#include "opt/passes.h"

enum { MOST_ROUNDS = 16, MOST_ROUNDS_IF_HUGE = 2, HUGE_FUNCTION = 50000 };

// The kinds of op without which some passes have nothing to do.
typedef enum {
    NEEDS_NOTHING = 0,
    NEEDS_FOR = 1,
    NEEDS_LOOP = 2,
    NEEDS_IF = 4,
    NEEDS_CALL = 8,
    NEEDS_STORE = 16,
    NEEDS_VARIABLE = 32,
    NEEDS_ALLOCATION = 64,
} PassNeed;

typedef struct {
    const char *name;
    bool (*run)(Module *module, Function *function);
    unsigned needs; // Of PassNeed: any one of them will do.
} Pass;

// Each list ends with a null pass.
static const Pass plain_cleanup[] = {
    {"promote", promote_variables, NEEDS_NOTHING},
    {"dead-code", remove_dead_code, NEEDS_NOTHING},
    {"fold", fold_operations, NEEDS_NOTHING},
    {0},
};

static const Pass tuned_cleanup[] = {
    {"promote", promote_variables, NEEDS_NOTHING},
    {"dead-code", remove_dead_code, NEEDS_NOTHING},
    {"fold", fold_operations, NEEDS_NOTHING},
    {"common-values", merge_common_values, NEEDS_NOTHING},
    {0},
};

static const Pass plain_passes[] = {
    {"counted-loops", count_loops, NEEDS_LOOP},
    {"split-loops", split_shared_loops, NEEDS_FOR},
    {0},
};

static const Pass prepare_passes[] = {
    {"inline", inline_calls, NEEDS_CALL},
    {"hoist", hoist_integers, NEEDS_FOR | NEEDS_LOOP},
    {"counted-loops", count_loops, NEEDS_LOOP},
    {"induction", close_inductions, NEEDS_FOR},
    {"unroll", unroll_loops, NEEDS_FOR},
    {"split-loops", split_shared_loops, NEEDS_FOR},
    {"select", select_subscripts, NEEDS_IF},
    {"sink", sink_into_branches, NEEDS_IF},
    {0},
};

static const Pass simplify_passes[] = {
    {"guard-loops", guard_loops, NEEDS_FOR},
    {"hoist", hoist_invariants, NEEDS_FOR | NEEDS_LOOP},
    {"counted-loops", count_loops, NEEDS_LOOP},
    {"induction", close_inductions, NEEDS_FOR},
    {"unroll", unroll_loops, NEEDS_FOR},
    {"carry-memory", carry_memory, NEEDS_FOR | NEEDS_LOOP},
    {"defer-sums", defer_sums, NEEDS_STORE},
    {"sink", sink_into_branches, NEEDS_IF},
    {0},
};

static const Pass final_passes[] = {
    {"dead-code", remove_dead_code, NEEDS_NOTHING},
    {"sink-variables", sink_variables, NEEDS_VARIABLE},
    {"type-blocks", type_blocks, NEEDS_ALLOCATION},
    {0},
};

static bool run_pass(Module *module, Function *function, const Pass *pass) {
    bool changed = pass->run(module, function);
    if (module->context->verify_passes)
        ir_verify(module, function, pass->name);
    return changed;
}

static unsigned needs_met_by(const Function *function) {
    static const unsigned char needs[OP_COUNT] = {
        [OP_FOR] = NEEDS_FOR,   [OP_LOOP] = NEEDS_LOOP,   [OP_IF] = NEEDS_IF,
        [OP_CALL] = NEEDS_CALL, [OP_STORE] = NEEDS_STORE, [OP_VARIABLE] = NEEDS_VARIABLE};
    unsigned met = 0;
    FOR_EACH_NESTED_OP (op, function->body)
        met |= needs[op->code] | (op_is_allocation(op) ? NEEDS_ALLOCATION : 0);
    return met;
}

// One walk spares all those of the passes that would find nothing.
static bool run_once(Module *module, Function *function, const Pass *passes) {
    bool changed = false, is_surveyed = false;
    unsigned met = 0;
    for (const Pass *pass = passes; pass->run; pass++) {
        if (pass->needs && !(pass->needs & met) && !is_surveyed) {
            met = needs_met_by(function);
            is_surveyed = true;
        }
        if ((!pass->needs || (pass->needs & met)) && run_pass(module, function, pass)) {
            changed = true;
            is_surveyed = false;
        }
    }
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
