// rounds.c: wraps each run of ops between two marks in a test of the round.
//
// A mark may lie in a branch, which then stays as it is, and is taken again in each round. Values
// that the new regions hide from their users pass through variables.
#include "transform/derive/sweeps/segments/rounds.h"

#include <assert.h>

typedef enum { WHEN_FIRST, WHEN_ALWAYS, WHEN_TURNING, WHEN_REVERSING, WHEN_LAST } When;

static const When from_mark[MARK_COUNT] = {
    [MARK_FORWARD] = WHEN_ALWAYS,      [MARK_TURN] = WHEN_TURNING,
    [MARK_RELOADING] = WHEN_REVERSING, [MARK_SEEDING] = WHEN_TURNING,
    [MARK_REVERSE] = WHEN_REVERSING,   [MARK_END] = WHEN_LAST,
};

typedef struct {
    Module *module;
    const LongLoop *loop;
    Rounds rounds;
    Op *repeat;      // The loop of rounds.
    PhaseMark next;  // The first mark that has not been passed.
    OpList wrappers; // The branches that test the round.
} Phaser;

bool can_run_in_rounds(const LongLoop *loop, const Region *root) {
    for (int i = 0; i < MARK_COUNT; i++) {
        if (!loop->marks[i])
            return false;
        for (const Op *op = loop->marks[i]; op->parent != root; op = op_enclosing(op))
            if (op_enclosing(op)->code != OP_IF)
                return false;
    }
    return true;
}

static Value *flag(Builder *b, bool truth, const char *name) {
    return ir_variable_with(b, ir_type(b, TYPE_BOOL), ir_bool(b->module, truth), name);
}

Rounds declare_rounds(Builder *b) {
    Rounds rounds;
    rounds.is_first = flag(b, true, "is_first");
    rounds.has_turned = flag(b, false, "has_turned");
    rounds.is_reversing = flag(b, true, "is_reversing");
    rounds.goes_on = flag(b, false, "goes_on");
    return rounds;
}

// ---- Testing the round ----

static Builder before(const Phaser *phaser, Op *op) {
    Builder b = builder_before(phaser->module, op);
    b.location = phaser->loop->source->location;
    return b;
}

static Value *is_clear(Builder *b, Value *flag) { return ir_unary(b, OP_NOT, ir_load(b, flag)); }

static Value *test_round(Builder *b, Rounds rounds, When when) {
    if (when == WHEN_FIRST)
        return ir_load(b, rounds.is_first);
    if (when == WHEN_LAST)
        return is_clear(b, rounds.goes_on);
    Value *is_reversing = ir_load(b, rounds.is_reversing);
    if (when == WHEN_REVERSING)
        return is_reversing;
    return ir_binary(b, OP_AND, is_reversing, is_clear(b, rounds.has_turned));
}

static Op *new_wrapper(Phaser *phaser, Op *next, When when) {
    Builder b = before(phaser, next);
    Op *wrapper = ir_if(&b, test_round(&b, phaser->rounds, when));
    PUSH(phaser->module->context, phaser->wrappers, wrapper);
    return wrapper;
}

static void move_into(const Op *owner, Op *op) {
    op_move(op, owner->regions[0], owner->regions[0]->last);
}

// Sizes that every round computes for itself keep their meaning for the passes that follow.
static bool is_worth_repeating(const Op *op, const Op *wrapper) {
    if (!op_is_pure(op) || is_float(lane_type(op_result(op)->type)))
        return false;
    for (int i = 0; i < op->operands.count; i++)
        if (is_float(op_operand(op, i)->type) || ir_is_defined_within(op_operand(op, i), wrapper))
            return false;
    return !op_may_trap(op);
}

static void wrap_runs(Phaser *phaser, Region *region);

// The way to the reverse loop rests on what the forward sweep has computed after the loop.
static void wrap_within(Phaser *phaser, Op *branch) {
    if (phaser->next > MARK_TURN && branch->parent == phaser->repeat->regions[0])
        move_into(new_wrapper(phaser, branch, WHEN_REVERSING), branch);
    const Op *mark = phaser->loop->marks[phaser->next];
    wrap_runs(phaser, branch->regions[!op_ancestor_in(mark, branch->regions[0])]);
}

static void wrap_runs(Phaser *phaser, Region *region) {
    Op *wrapper = NULL;
    FOR_EACH_OP (op, region) {
        const Op *mark = phaser->next < MARK_COUNT ? phaser->loop->marks[phaser->next] : NULL;
        When when = phaser->next ? from_mark[phaser->next - 1] : WHEN_FIRST;
        if (op == mark) {
            phaser->next++;
            wrapper = NULL;
        } else if (mark && op_contains(op, mark)) {
            wrap_within(phaser, op);
            wrapper = NULL;
        } else if (op != region->last && when != WHEN_ALWAYS) {
            wrapper = wrapper ? wrapper : new_wrapper(phaser, op, when);
            if (when == WHEN_FIRST && is_worth_repeating(op, wrapper))
                op_move(op, region, wrapper);
            else
                move_into(wrapper, op);
        }
    }
}

// ---- Passing values on ----

static bool is_hidden_from(const Value *value, const Op *user) {
    return !op_ancestor_in(user, value->op->parent);
}

static void pass_on(Module *module, Op *holder, Value *value) {
    Value *variable = NULL;
    FOR_EACH_USE (use, value) {
        if (!is_hidden_from(value, use->user))
            continue;
        if (value->op->code == OP_VARIABLE || value->op->code == OP_TAPE_CREATE) {
            op_move(value->op, holder->parent, holder);
            return;
        }
        if (!variable) {
            Builder ahead = builder_before(module, holder);
            variable = ir_zeroed_variable(&ahead, value->type, value->name);
        }
        Builder b = builder_before(module, use->user);
        op_set_operand(use->user, use->position, ir_named(ir_load(&b, variable), value->name));
    }
    if (!variable)
        return;
    Builder after = builder_after(module, value->op);
    ir_store(&after, variable, value);
}

void pass_values_out(Module *module, Op *holder) {
    for (int i = 0; i < holder->region_count; i++) {
        OpList ops = region_ops(module->context, holder->regions[i]);
        FOR_EACH (Op *const, op, ops)
            FOR_EACH (Value *const, result, (*op)->results)
                pass_on(module, holder, *result);
    }
}

// A variable has to outlast the round that declares it, as pointers into it may. One that nothing
// uses stays, since it may be a mark of an earlier loop in the same branch.
static void mend_scopes(const Phaser *phaser) {
    FOR_EACH (Op *const, wrapper, phaser->wrappers)
        FOR_EACH_OP (op, (*wrapper)->regions[0])
            if (op->code == OP_VARIABLE && op_result(op)->uses)
                op_move(op, phaser->repeat->parent, phaser->repeat);
    pass_values_out(phaser->module, phaser->repeat);
}

static void end_round(const Phaser *phaser) {
    Rounds rounds = phaser->rounds;
    Builder b = before(phaser, phaser->repeat->regions[0]->last);
    Value *has_turned = ir_load(&b, rounds.has_turned);
    has_turned = ir_binary(&b, OP_OR, has_turned, ir_load(&b, rounds.is_reversing));
    ir_store(&b, rounds.has_turned, has_turned);
    ir_store(&b, rounds.is_first, ir_bool(phaser->module, false));
    loop_set_condition(phaser->repeat, ir_load(&b, rounds.goes_on));
}

void run_in_rounds(const Sweep *sweep, const LongLoop *loop, Rounds rounds, Region *root) {
    Phaser phaser = {sweep->module, loop, rounds, .next = MARK_FORWARD};
    Op *first = op_ancestor_in(loop->marks[MARK_FORWARD], root);
    const Op *last = op_ancestor_in(loop->marks[MARK_END], root);
    Builder b = before(&phaser, first);
    phaser.repeat = ir_loop(&b);
    phaser.repeat->flags = OP_SEGMENTING;
    while (last->parent == root)
        move_into(phaser.repeat, phaser.repeat->next);
    wrap_runs(&phaser, phaser.repeat->regions[0]);
    assert(phaser.next == MARK_COUNT);
    end_round(&phaser);
    mend_scopes(&phaser);
}
