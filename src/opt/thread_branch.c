// thread_branch.c: merges an IF into the one before it, when that one decides its outcome.
//
// No op is duplicated. If the first IF's arms each settle the second's condition, each takes the
// matching arm. If only one does, and what it would take is empty, the other takes the whole IF.
#include "opt/fold.h"

#include "analysis/loops/range.h"
#include "opt/motion.h"

enum { FARTHEST = 32 }; // Ops between the two.

// What `value` is at the end of one of `first`'s arms.
static Value *value_after_arm(const Op *first, int arm, Value *value) {
    return value->op == first ? chosen_way(value, arm == 0) : value;
}

// The arm of `second` that follows an arm of `first`, or null if it may be either.
static Region *following_arm(const Op *first, int arm, const Op *second) {
    if (op_operand(second, 0) == op_operand(first, 0))
        return second->regions[arm];
    const Value *condition = value_after_arm(first, arm, op_operand(second, 0));
    return ir_is_constant(condition) ? second->regions[!ir_is_integer(condition, 1)] : NULL;
}

static bool can_thread(const Op *first, const Op *second) {
    if (ir_is_constant(op_operand(second, 0)))
        return false;
    const Region *x = following_arm(first, 0, second), *y = following_arm(first, 1, second);
    if (x && y)
        return x != y;
    const Region *known = x ? x : y;
    return known && known->first == known->last;
}

static bool uses_result_of(const Op *op, const Op *definer) {
    for (int i = 0; i < op->operands.count; i++)
        if (op_operand(op, i)->op == definer)
            return true;
    return false;
}

// The ops between two IFs that need the first one's results.
typedef struct {
    Op *ops[FARTHEST];
    int count;
} Dependents;

static bool depends(const Dependents *dependents, const Op *first, const Op *op) {
    for (int i = 0; i < dependents->count; i++)
        if (uses_result_of(op, dependents->ops[i]))
            return true;
    return uses_result_of(op, first);
}

static bool is_used_within(const Dependents *dependents, const Op *second) {
    for (int i = 0; i < dependents->count; i++)
        FOR_EACH (Value *, result, dependents->ops[i]->results)
            FOR_EACH_USE (use, *result)
                if (op_contains(second, use->user))
                    return true;
    return false;
}

// Moves what lies between above the first IF or, where it needs that one, below the second.
static bool make_adjacent(Op *first, Op *second) {
    Dependents dependents = {.count = 0};
    bool needs_guard = false;
    for (Op *op = first->next; op != second; op = op->next) {
        if (depends(&dependents, first, op))
            dependents.ops[dependents.count++] = op;
        else
            needs_guard |= op_is_pure(op) && !is_always_defined(op);
    }
    if (is_used_within(&dependents, second) || (needs_guard && may_exit(first)))
        return false;
    for (int i = dependents.count; i-- > 0;)
        op_move(dependents.ops[i], second->parent, second->next);
    while (first->next != second)
        op_move(first->next, first->parent, first);
    return true;
}

static void resolve_operands(const Op *first, int arm, Op *outer) {
    FOR_EACH_OP_FROM (op, outer)
        for (int i = 0; i < op->operands.count; i++)
            op_set_operand(op, i, value_after_arm(first, arm, op_operand(op, i)));
}

// Extends an arm of `first` with what follows it. Its new results start at `position`.
static void extend_arm(Op *first, int arm, Op *second, Region *taken, int position) {
    Region *region = first->regions[arm];
    if (taken) {
        for (Op *op = taken->first; op->next; op = op->next)
            resolve_operands(first, arm, op);
        region_move_ops(taken, region, region->last);
    } else {
        resolve_operands(first, arm, second);
        op_move(second, region, region->last);
    }
    for (int i = 0; i < second->results.count; i++) {
        Value *value = taken ? op_operand(taken->last, i) : second->results.items[i];
        op_set_operand(region->last, position + i, value_after_arm(first, arm, value));
    }
}

static void merge(Module *module, Op *first, Op *second) {
    Region *taken[2] = {following_arm(first, 0, second), following_arm(first, 1, second)};
    int position = first->results.count;
    FOR_EACH (Value *, result, second->results) {
        Value *undefined = ir_undefined(module, (*result)->type);
        ir_replace_uses(*result, ir_if_result(module, first, undefined, undefined));
    }
    int settled = taken[0] ? 0 : 1;
    extend_arm(first, settled, second, taken[settled], position);
    extend_arm(first, 1 - settled, second, taken[1 - settled], position);
    if (taken[0] && taken[1])
        op_erase(second);
}

bool thread_branch(Module *module, Op *branch) {
    Op *second = branch->next;
    for (int distance = 0; op_is_pure(second) || second->code == OP_VARIABLE; distance++) {
        if (distance == FARTHEST)
            return false;
        second = second->next;
    }
    if (second->code != OP_IF || !can_thread(branch, second) || !make_adjacent(branch, second))
        return false;
    merge(module, branch, second);
    return true;
}
