// steps.c: finds the counters that move alike in every iteration after which their loop goes on.
//
// A `break` or a `return` may lie under several tests of floats, with other work between them:
//
//   stays, i' = if x[i] < 0 { ...; yield ok, ok ? i + 1 : i } else { yield true, i + 1 }
//
// Then `i'` is fluid. But each iteration that does run starts from `i + 1`, so `i` is settled.
#include "analysis/loops/facts.h"
#include "transform/sparse/structure.h"

enum { MOST_WAYS = 256, DEEPEST_CONDITION = 4 };

typedef struct {
    Context *context;
    const Op *loop;
    const Value *argument;
    LoopStep step; // Its amount is null until one way has been seen.
    int ways;
} CounterSearch;

static bool may_hold(FactList facts, const Value *condition, bool truth, int depth) {
    condition = resolve_choices(facts, condition);
    if (condition->kind == VALUE_INTEGER)
        return (condition->integer != 0) == truth;
    FOR_EACH (const Fact, fact, facts)
        if (fact->condition == condition && fact->truth != truth)
            return false;
    const Op *op = depth > 0 ? condition->op : NULL;
    if (op && op->code == OP_NOT)
        return may_hold(facts, op_operand(op, 0), !truth, depth - 1);
    if (op && (op->code == OP_AND || op->code == OP_OR)) {
        int count = may_hold(facts, op_operand(op, 0), truth, depth - 1) +
                    may_hold(facts, op_operand(op, 1), truth, depth - 1);
        return count >= ((op->code == OP_AND) == truth ? 2 : 1);
    }
    if (!op || (op->code != OP_EQ && op->code != OP_NE))
        return true;
    const Value *x = resolve_choices(facts, op_operand(op, 0));
    const Value *y = resolve_choices(facts, op_operand(op, 1));
    return x->kind != VALUE_INTEGER || y->kind != VALUE_INTEGER ||
           ((x->integer == y->integer) == (op->code == OP_EQ)) == truth;
}

// Adds what each fact says of the arms that the others choose. Returns whether all may hold.
static bool draw_conclusions(Context *context, FactList *facts) {
    for (int i = 0; i < facts->count; i++) {
        Fact fact = facts->items[i];
        if (!may_hold(*facts, fact.condition, fact.truth, DEEPEST_CONDITION))
            return false;
        add_fact(context, facts, resolve_choices(*facts, fact.condition), fact.truth);
    }
    return true;
}

// Whether `next` is the argument moved by the step, wherever the condition has that truth.
static bool moves_by_step(CounterSearch *search, FactList known, Fact assumed, const Value *next) {
    FactList facts = {0};
    FOR_EACH (const Fact, fact, known)
        PUSH(search->context, facts, *fact);
    add_fact(search->context, &facts, assumed.condition, assumed.truth);
    if (!draw_conclusions(search->context, &facts))
        return true;
    next = resolve_choices(facts, next);
    if (is_chosen(next)) {
        const Value *condition = op_operand(next->op, 0);
        return ++search->ways <= MOST_WAYS &&
               moves_by_step(search, facts, (Fact){condition, .truth = true}, next) &&
               moves_by_step(search, facts, (Fact){condition, .truth = false}, next);
    }
    LoopStep earlier = search->step, *step = &search->step;
    return find_step(search->loop, search->argument, next, step) &&
           (!earlier.amount ||
            (earlier.amount == step->amount && earlier.is_subtracted == step->is_subtracted));
}

LoopStep step_on_staying(const Structure *structure, const Op *loop, int position) {
    Carried carried = loop_carried(loop, position);
    if (structure->loop_covers[loop->index] != LOOP_UNROLLED || !is_chosen(carried.next) ||
        type_size(carried.next->type) < 4)
        return (LoopStep){0};
    CounterSearch search = {structure->module->context, loop, .argument = carried.argument};
    Fact stays = {loop_condition(loop), .truth = true};
    return moves_by_step(&search, (FactList){0}, stays, carried.next) ? search.step : (LoopStep){0};
}
