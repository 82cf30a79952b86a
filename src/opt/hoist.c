// hoist.c: moves ops whose operands do not vary with a loop to just before it, inner loops first.
//
// An op that the loop might not have run moves only if it is harmless for any operands. The one
// exception is the arithmetic of an inner loop's bounds or of a stride, which may overflow where
// the loop would not have run: tapes are sized from such values before the outer loop starts.
#include "opt/passes.h"

#include "analysis/loops/range.h"
#include "opt/motion.h"

enum { DEEPEST_BOUND = 12 };

typedef struct {
    Aliases aliases;
    bool moves_floats;
    bool changed;
} Hoister;

// When an op runs, given that its loop is reached.
typedef enum { RUNS_SOMETIMES, RUNS_EACH_ITERATION, RUNS_SURELY } Certainty;

static bool has_invariant_operands(const Op *op, const Op *loop) {
    for (int i = 0; i < op->operands.count; i++)
        if (ir_is_defined_within(op_operand(op, i), loop))
            return false;
    return true;
}

static bool is_floating(const Op *op) {
    return is_float(lane_type(op_result(op)->type)) || is_float(lane_type(op_operand(op, 0)->type));
}

static bool is_stride(const Use *use) {
    const Op *op = use->user;
    if (op->code != OP_ADD && op->code != OP_SUB && op->code != OP_INDEX)
        return false;
    const Value *other = op_operand(op, 1 - use->position);
    const Op *loop = other->kind == VALUE_ARGUMENT ? other->region->owner : NULL;
    if (!loop || other->position < loop_first_argument(loop))
        return false;
    FOR_EACH_USE (next, op_result(op))
        if (next->user->code == OP_YIELD)
            return true;
    return false;
}

static bool shapes_loop(const Value *value, int depth) {
    if (!is_integer(value->type))
        return false;
    FOR_EACH_USE (use, value) {
        const Op *user = use->user;
        if (user->code == OP_FOR ? use->position < loop_first_initial(user) : is_stride(use))
            return true;
        // Where a value has several uses the search branches, so it may go less deep.
        int remaining = depth - (ir_has_one_use(value) ? 1 : DEEPEST_BOUND / 4);
        if (remaining > 0 && op_is_pure(user) && shapes_loop(op_result(user), remaining))
            return true;
    }
    return false;
}

// A count or a pointer, which tells the analyses more where it is seen not to vary.
static bool is_member_at_hand(const Op *load, const Op *loop) {
    return !is_floating(load) && is_struct_at_hand(op_operand(load, 0), loop);
}

static bool can_hoist(const Hoister *hoister, LoopMemory *memory, const Op *op,
                      Certainty certainty) {
    if ((!op_is_pure(op) && op->code != OP_LOAD) || !has_invariant_operands(op, memory->loop))
        return false;
    if (is_floating(op) && !hoister->moves_floats)
        return false;
    if (op->code == OP_LOAD)
        return (certainty == RUNS_SURELY || is_member_at_hand(op, memory->loop)) &&
               is_load_unchanged(memory, op);
    if (certainty == RUNS_SURELY || is_always_defined(op) ||
        (op->code == OP_FIELD && is_struct_at_hand(op_result(op), memory->loop)))
        return true;
    return certainty == RUNS_EACH_ITERATION && !op_may_trap(op) && !op_may_raise(op) &&
           shapes_loop(op_result(op), DEEPEST_BOUND);
}

static void hoist_from(Hoister *hoister, LoopMemory *memory, Region *region, Certainty certainty);

// The first arm of an IF on a LOOP's condition is the body of a `while`.
static void hoist_from_arms(Hoister *hoister, LoopMemory *memory, const Op *branch,
                            Certainty certainty) {
    bool is_guard = memory->loop->code == OP_LOOP && certainty != RUNS_SOMETIMES &&
                    op_operand(branch, 0) == loop_condition(memory->loop);
    hoist_from(hoister, memory, branch->regions[0],
               is_guard ? RUNS_EACH_ITERATION : RUNS_SOMETIMES);
    hoist_from(hoister, memory, branch->regions[1], RUNS_SOMETIMES);
}

static void hoist_from(Hoister *hoister, LoopMemory *memory, Region *region, Certainty certainty) {
    FOR_EACH_OP (op, region) {
        if (op->code == OP_IF)
            hoist_from_arms(hoister, memory, op, certainty);
        if (can_hoist(hoister, memory, op, certainty)) {
            op_move(op, memory->loop->parent, memory->loop);
            hoister->changed = true;
        } else if (certainty == RUNS_SURELY && may_exit(op)) {
            certainty = RUNS_EACH_ITERATION;
        }
    }
}

static void hoist_in_region(Hoister *hoister, Region *region) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; i < op->region_count; i++)
            hoist_in_region(hoister, op->regions[i]);
        if (!op_is_loop(op))
            continue;
        LoopMemory memory = {.loop = op, .aliases = &hoister->aliases};
        hoist_from(hoister, &memory, op->regions[0],
                   loop_surely_runs(hoister->aliases.context, op) ? RUNS_SURELY
                                                                  : RUNS_EACH_ITERATION);
    }
}

static bool hoist(Module *module, Function *function, bool moves_floats) {
    Hoister hoister = {.aliases = {.context = module->context}, .moves_floats = moves_floats};
    hoist_in_region(&hoister, function->body);
    return hoister.changed;
}

bool hoist_integers(Module *module, Function *function) { return hoist(module, function, false); }

bool hoist_invariants(Module *module, Function *function) { return hoist(module, function, true); }
