// exits.c: finds the arms that stand for a `break` or a `return` within a loop.
//
// The IR has no jumps, so such an arm yields flags, by which the rest of the iteration is skipped:
//
//   stays, i' = if x[i] < 0 { yield false, i } else { y[i] = ...; yield true, i + 1 }
//
// Taken as any other branch, that would make the counter fluid. Once the first arm is known to
// *leave*, the iterations that follow can go by the second arm alone.
#include "transform/sparse/structure.h"

typedef enum { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN } Truth;

enum { DEEPEST_REASONING = 12 };

static Truth truth_on_leaving(const Region *arm, Value *value, int depth);

static Truth opposite_of(Truth truth) {
    if (truth == TRUTH_UNKNOWN)
        return truth;
    return truth == TRUTH_FALSE ? TRUTH_TRUE : TRUTH_FALSE;
}

// The arm that a branch around `arm`, or after it in the iteration, takes. Null if it is not known.
static const Region *arm_on_leaving(const Region *arm, const Op *branch, int depth) {
    if (branch->code != OP_IF || op_innermost_loop(branch) != op_innermost_loop(arm->owner))
        return NULL;
    if (branch == arm->owner)
        return arm;
    if (op_contains(branch, arm->owner))
        return branch->regions[op_ancestor_in(arm->owner, branch->regions[0]) ? 0 : 1];
    Truth truth = branch->index > arm->owner->last_index
                      ? truth_on_leaving(arm, op_operand(branch, 0), depth + 1)
                      : TRUTH_UNKNOWN;
    return truth == TRUTH_UNKNOWN ? NULL : branch->regions[truth == TRUTH_FALSE];
}

static Value *resolved(const Region *arm, Value *value, int depth) {
    for (const Region *taken; value->op && (taken = arm_on_leaving(arm, value->op, depth));)
        value = op_operand(taken->last, value->position);
    return value;
}

Value *value_on_leaving(const Region *arm, Value *value) { return resolved(arm, value, 0); }

// What the branches around the arm have found of the value.
static Truth truth_by_position(const Region *arm, const Value *value) {
    for (; arm->owner->code == OP_IF; arm = arm->owner->parent) {
        const Value *condition = op_operand(arm->owner, 0);
        Truth truth = arm == arm->owner->regions[0] ? TRUTH_TRUE : TRUTH_FALSE;
        if (condition == value)
            return truth;
        if (ir_operand_of(condition, OP_NOT) == value)
            return opposite_of(truth);
    }
    return TRUTH_UNKNOWN;
}

static Truth truth_of_logic(const Region *arm, const Op *op, int depth) {
    Truth first = truth_on_leaving(arm, op_operand(op, 0), depth + 1);
    if (op->code == OP_NOT)
        return opposite_of(first);
    Truth second = truth_on_leaving(arm, op_operand(op, 1), depth + 1);
    Truth dominant = op->code == OP_AND ? TRUTH_FALSE : TRUTH_TRUE;
    if (first == dominant || second == dominant)
        return dominant;
    return first == second ? first : TRUTH_UNKNOWN;
}

static Truth truth_of_equality(const Region *arm, const Op *op, int depth) {
    const Value *x = resolved(arm, op_operand(op, 0), depth + 1);
    const Value *y = resolved(arm, op_operand(op, 1), depth + 1);
    if (x->kind != VALUE_INTEGER || y->kind != VALUE_INTEGER)
        return TRUTH_UNKNOWN;
    return (x->integer == y->integer) == (op->code == OP_EQ) ? TRUTH_TRUE : TRUTH_FALSE;
}

static Truth truth_on_leaving(const Region *arm, Value *value, int depth) {
    if (depth > DEEPEST_REASONING)
        return TRUTH_UNKNOWN;
    value = resolved(arm, value, depth);
    if (value->kind == VALUE_INTEGER)
        return value->integer ? TRUTH_TRUE : TRUTH_FALSE;
    Truth truth = truth_by_position(arm, value);
    if (truth != TRUTH_UNKNOWN || !value->op)
        return truth;
    Opcode code = value->op->code;
    if (code == OP_NOT || code == OP_AND || code == OP_OR)
        return truth_of_logic(arm, value->op, depth);
    return code == OP_EQ || code == OP_NE ? truth_of_equality(arm, value->op, depth) : truth;
}

// Whether the ops from `op` on do nothing with derivatives but hand them on.
static bool is_idle_from(const Activity *activity, const Region *arm, const Op *op) {
    for (; op; op = op->next) {
        if (op->code == OP_YIELD || !has_adjoint(activity, op))
            continue;
        const Region *taken = arm_on_leaving(arm, op, 0);
        if (!taken || !is_idle_from(activity, arm, taken->first))
            return false;
    }
    return true;
}

static bool leaves(const Activity *activity, const Op *loop, const Region *arm) {
    if (truth_on_leaving(arm, loop_condition(loop), 0) != TRUTH_FALSE)
        return false;
    for (const Op *op = arm->owner; op != loop; op = op_enclosing(op))
        if (!is_idle_from(activity, arm, op->next))
            return false;
    return true;
}

static void search_region(const Activity *activity, const Op *loop, const Region *region,
                          const Region **arms) {
    FOR_EACH_OP (op, region) {
        for (int i = 0; op->code == OP_IF && i < 2; i++)
            if (leaves(activity, loop, op->regions[i]))
                arms[op->index] = op->regions[i];
        for (int i = 0; op->code == OP_IF && i < 2; i++)
            if (arms[op->index] != op->regions[i])
                search_region(activity, loop, op->regions[i], arms);
    }
}

const Region **find_leaving_arms(const Activity *activity) {
    const OpList *ops = &activity->program->ops;
    const Region **arms = NEW_ARRAY(context_of(activity), const Region *, ops->count);
    FOR_EACH (Op *const, op, *ops)
        if ((*op)->code == OP_LOOP && has_adjoint(activity, *op))
            search_region(activity, *op, (*op)->regions[0], arms);
    return arms;
}

const Region *fluid_exit(const Structure *structure, const Op *branch) {
    const Region *arm = structure->leaving_arms[branch->index];
    if (!arm || is_exact(structure, op_operand(branch, 0)))
        return NULL;
    const Op *holder = op_enclosing(branch);
    for (; holder->code == OP_IF; holder = op_enclosing(holder))
        if (!structure->leaving_arms[holder->index] && !is_exact(structure, op_operand(holder, 0)))
            return NULL;
    return structure->loop_covers[holder->index] == LOOP_UNROLLED ? arm : NULL;
}

// ---- Whether unrolling ends ----

static bool has_settled_test(const Structure *structure, const Op *loop, const Value *condition) {
    const Op *op = condition->op;
    if (!op || !op_contains(loop, op))
        return false;
    if (fluidity_of(structure, condition) == FLUIDITY_SETTLED)
        return true;
    bool is_logic = op->code == OP_NOT || op->code == OP_AND || op->code == OP_OR;
    for (int i = 0; is_logic && i < op->operands.count; i++)
        if (has_settled_test(structure, loop, op_operand(op, i)))
            return true;
    return false;
}

// It looks only at the tests that every iteration makes.
static bool ends_within(const Structure *structure, const Op *loop, const Region *region) {
    FOR_EACH_OP (op, region) {
        const Region *leaving = structure->leaving_arms[op->index];
        if (leaving && (has_settled_test(structure, loop, op_operand(op, 0)) ||
                        ends_within(structure, loop, op->regions[leaving == op->regions[0]])))
            return true;
    }
    return false;
}

bool has_settled_end(const Structure *structure, const Op *loop) {
    return has_settled_test(structure, loop, loop_condition(loop)) ||
           ends_within(structure, loop, loop->regions[0]);
}
