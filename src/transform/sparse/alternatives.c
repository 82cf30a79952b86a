// alternatives.c: walks an access, or a call, once for each address that choices.c has found.
#include "transform/sparse/walk.h"

typedef struct {
    const Value *source;
    Value *primal, *shadow;
} Displaced;

typedef struct {
    PatternWalk walk;
    const Op *op;
    Choices choices;
    unsigned arms;    // Bit k is set if condition k is taken to be false.
    Value *candidate; // What the winner is taken to be.
    ValueList sets;   // A variable for each result that has one, or null.
    ARRAY(Displaced) displaced;
} Alternatives;

static int arm_for(const Alternatives *all, const Value *condition) {
    int k = 0;
    while (all->choices.conditions.items[k] != condition)
        k++;
    return (int)(all->arms >> k & 1);
}

// The value stands for this alternative until `restore_values`.
static void recompute(Alternatives *all, Builder *b, Value *value) {
    const PatternWalk *walk = &all->walk;
    Sweep *sweep = walk->sweep;
    if (is_settled_at(walk->structure, value, all->op) || pointer_set_has(walk->chosen, value))
        return;
    Displaced old = {value, primal_of(sweep, value), value_map_find(&sweep->shadows, value)};
    PUSH(sweep->context, all->displaced, old);
    const Op *op = value->op;
    if (value == all->choices.winner || counts_truth(walk->structure, op)) {
        Value *number = value == all->choices.winner
                            ? all->candidate
                            : ir_integer(b->module, value->type, !arm_for(all, op_operand(op, 0)));
        value_map_set(&sweep->primals, value, number);
        pointer_set_add(sweep->context, &all->walk.chosen, value);
        return;
    }
    if (op->code == OP_SELECT || op->code == OP_IF) {
        int arm = arm_for(all, op_operand(op, 0));
        Value *side =
            op->code == OP_IF ? op_yielded(op, arm, value->position) : op_operand(op, 1 + arm);
        recompute(all, b, side);
        value_map_set(&sweep->primals, value, value_or_zero(walk, side));
        if (has_sets(walk) && has_shadow(sweep->activity, value))
            set_shadow(sweep, value, shadow_or_zero(walk, side));
        pointer_set_add(sweep->context, &all->walk.chosen, value);
        return;
    }
    FOR_EACH (Use *const, use, op->operands)
        recompute(all, b, (*use)->value);
    pointer_set_add(sweep->context, &all->walk.chosen, value);
    run_op(walk, b, op);
}

static void restore_values(Alternatives *all) {
    Sweep *sweep = all->walk.sweep;
    while (all->displaced.count) {
        Displaced old = POP(all->displaced);
        value_map_set(&sweep->primals, old.source, old.primal);
        value_map_set(&sweep->shadows, old.source, old.shadow);
    }
    all->walk.chosen = NULL;
}

// Of a store such as `y[k] += z`: the load of that cell, if nothing is written between the two.
static const Op *updated_load(const Activity *activity, const Op *store) {
    const Op *update = store->code == OP_STORE ? op_operand(store, 1)->op : NULL;
    if (!update || !op_is_pure(update) || update->results.count != 1 ||
        !has_adjoint(activity, update))
        return NULL;
    for (const Op *op = store->previous; op; op = op->previous) {
        if (!bitset_is_empty(&effects_of(activity->effects, op)->writes))
            return NULL;
        if (op->code == OP_LOAD && op_operand(op, 0) == op_operand(store, 0) &&
            has_adjoint(activity, op))
            return op;
    }
    return NULL;
}

// The cell that an update stores to is the one that it has loaded from, and no other alternative.
static void walk_update(const PatternWalk *walk, Builder *b, const Op *store, const Op *load) {
    const Op *steps[] = {load, op_operand(store, 1)->op};
    Value *sets[COUNT_OF(steps)];
    for (int i = 0; i < COUNT_OF(steps); i++) {
        sets[i] = tangent_or_null(walk->sweep, op_result(steps[i]));
        move_sets(walk, b, steps[i]);
    }
    walk_simple(walk, b, store);
    for (int i = 0; i < COUNT_OF(steps); i++)
        set_tangent(walk->sweep, op_result(steps[i]), sets[i]);
}

static void walk_one(Alternatives *all, Builder *b) {
    const PatternWalk *walk = &all->walk;
    FOR_EACH (Value *const, operand, all->choices.operands)
        recompute(all, b, *operand);
    const Op *load = has_sets(walk) ? updated_load(walk->sweep->activity, all->op) : NULL;
    if (load)
        walk_update(walk, b, all->op, load);
    else
        (all->op->code == OP_CALL ? walk_call : walk_simple)(walk, b, all->op);
    for (int i = 0; i < all->sets.count; i++)
        add_to_variable(walk, b, all->sets.items[i], all->op->results.items[i]);
    restore_values(all);
}

static void walk_from(Alternatives *all, Builder *b, int k) {
    if (k == all->choices.conditions.count) {
        walk_one(all, b);
        return;
    }
    Value *condition = all->choices.conditions.items[k];
    Value *outlook = is_visible_at(condition, all->op) ? outlook_of(&all->walk, b, condition)
                                                       : ir_int(b, MAY_BE_EITHER);
    Fork fork = open_fork(&all->walk, b, all->op, outlook);
    for (unsigned i = 0; i < 2; i++) {
        Builder arm = fork_arm(&all->walk, b, &fork, (int)i);
        all->arms = (all->arms & ~(1U << k)) | i << k;
        walk_from(all, &arm, k + 1);
    }
    close_fork(&all->walk, b, &fork);
}

static void walk_candidate(Alternatives *all, Builder *b, Value *candidate) {
    Value *mark = open_log(&all->walk, b, all->op);
    all->candidate = ir_convert(b, candidate, all->choices.winner->type);
    walk_from(all, b, 0);
    close_log_aside(&all->walk, b, mark);
}

static void walk_candidates(Alternatives *all, Builder *b) {
    const Sweep *sweep = all->walk.sweep;
    const Value *winner = all->choices.winner;
    const Op *search = winner->op;
    Value *mark = open_log(&all->walk, b, all->op);
    walk_candidate(all, b, primal_of(sweep, loop_carried(search, winner->position).initial));
    const Op *loop = ir_for(b, primal_of(sweep, op_operand(search, 0)),
                            primal_of(sweep, op_operand(search, 1)), "candidate");
    Builder body = builder_within(b, loop->regions[0]);
    walk_candidate(all, &body, loop_counter(loop));
    close_log_joined(&all->walk, b, mark);
}

void walk_alternatives(const PatternWalk *walk, Builder *b, const Op *op, Choices choices) {
    Alternatives all = {*walk, op, .choices = choices};
    all.walk.course = COURSE_POSSIBLE;
    FOR_EACH (Value *const, result, op->results)
        PUSH(walk->sweep->context, all.sets,
             has_sets(walk) && is_active(walk->sweep->activity, *result)
                 ? ir_zeroed_variable(b, (*result)->type, NULL)
                 : NULL);
    if (choices.winner)
        walk_candidates(&all, b);
    else
        walk_from(&all, b, 0);
    for (int i = 0; i < all.sets.count; i++)
        if (all.sets.items[i])
            set_tangent(walk->sweep, op->results.items[i], ir_load(b, all.sets.items[i]));
}
