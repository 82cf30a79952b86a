// structure.c: turns a control-flow graph into IFs and LOOPs, duplicating no code.
//
// This is the restructuring of Bahmann, Reissmann, Jahre and Meyer, done in one walk. After each
// stretch of code, control is bound for one of a set of targets. A target is ready once all the
// edges to it start in that stretch; it is then placed next, under an IF if there are others.
// The flag that says which target is meant is made only when something asks for it, as a result of
// the IFs and LOOPs that decided it, so none outlives its purpose.
#include "frontend/lower/graph.h"

typedef struct {
    BasicBlock *block;
    int edge_count; // Of the edges to it, those that start in the stretch.
    Value *flag;    // Whether control is bound for it; null until that is asked.
} JumpTarget;

// Where control goes after a stretch of code.
typedef struct Outcome {
    ARRAY(JumpTarget) targets;
    Op *op;                     // The IF or LOOP that ends the stretch, if any.
    struct Outcome *sources[2]; // Those of its regions; or else a wider outcome that this narrows.
} Outcome;

static JumpTarget *find_target(const Outcome *outcome, const BasicBlock *block) {
    FOR_EACH (JumpTarget, target, outcome->targets)
        if (target->block == block)
            return target;
    return NULL;
}

static void add_edges(Context *context, Outcome *outcome, BasicBlock *block, int edge_count) {
    JumpTarget *known = find_target(outcome, block);
    if (known)
        known->edge_count += edge_count;
    else
        PUSH(context, outcome->targets, ((JumpTarget){.block = block, .edge_count = edge_count}));
}

static Outcome *bound_for(Context *context, BasicBlock *block) {
    Outcome *outcome = NEW(context, Outcome);
    add_edges(context, outcome, block, 1);
    return outcome;
}

// ---- Flags ----

static Value *flag_for(Module *module, Outcome *outcome, const BasicBlock *block);

static Value *carry(Module *module, Op *loop, Value *initial, Value *next) {
    Value *argument = loop_add_carried(module, loop, initial, NULL).argument;
    op_set_operand(loop->regions[0]->last, argument->position, next);
    return argument;
}

static Value *make_flag(Module *module, const Outcome *outcome, const BasicBlock *block) {
    Value *flag = flag_for(module, outcome->sources[0], block);
    if (!outcome->op)
        return flag;
    if (outcome->op->code == OP_IF)
        return ir_if_result(module, outcome->op, flag,
                            flag_for(module, outcome->sources[1], block));
    carry(module, outcome->op, ir_undefined(module, flag->type), flag);
    return LAST(outcome->op->results);
}

static Value *flag_for(Module *module, Outcome *outcome, const BasicBlock *block) {
    JumpTarget *target = find_target(outcome, block);
    if (!target || outcome->targets.count == 1)
        return ir_bool(module, target != NULL);
    if (!target->flag)
        target->flag = make_flag(module, outcome, block);
    return target->flag;
}

// ---- Choosing what comes next ----

// A block, or a whole cycle that is entered there.
typedef struct {
    BasicBlock *block;
    Cycle *cycle;
} LayoutStep;

// `open` is the cycle whose LOOP is being filled, which may hold a block that leads out of it.
static LayoutStep step_at(BasicBlock *block, const Cycle *open) {
    LayoutStep step = {.block = block};
    for (Cycle *cycle = block->cycle; cycle; cycle = cycle->parent)
        if (!open || !cycle_contains(cycle, open->header))
            step.cycle = cycle;
    return step;
}

static bool is_part_of(LayoutStep step, const BasicBlock *block) {
    return step.cycle ? cycle_contains(step.cycle, block) : block == step.block;
}

// What a loop does on its way out stays within it, where that saves a test after it.
static bool may_go_in(const Cycle *open, const BasicBlock *block) {
    return !open || cycle_contains(open, block) ||
           (open->exit_count > 1 && open->first_position < block->position &&
            block->position < open->last_position);
}

static bool is_ready(const Outcome *outcome, LayoutStep step) {
    int edge_count = 0;
    FOR_EACH (JumpTarget, target, outcome->targets)
        if (is_part_of(step, target->block))
            edge_count += target->edge_count;
    return edge_count == (step.cycle ? step.cycle->entry_count : step.block->entry_count);
}

// The ready step that comes first in the source. Its block is null if none is ready.
static LayoutStep next_step(const Outcome *outcome, const Cycle *open) {
    LayoutStep next = {0};
    FOR_EACH (JumpTarget, target, outcome->targets) {
        BasicBlock *block = target->block;
        if (block->successor_count == 0 || (next.block && next.block->position < block->position))
            continue;
        LayoutStep step = step_at(block, open);
        if (may_go_in(open, block) && is_ready(outcome, step))
            next = step;
    }
    return next;
}

// What is left of `outcome` once it is known whether control is bound for `step`.
static Outcome *narrow(Context *context, Outcome *outcome, LayoutStep step, bool is_bound) {
    Outcome *narrowed = NEW(context, Outcome);
    narrowed->sources[0] = outcome;
    FOR_EACH (JumpTarget, target, outcome->targets)
        if (is_part_of(step, target->block) == is_bound)
            add_edges(context, narrowed, target->block, target->edge_count);
    return narrowed;
}

// ---- Placing code ----

static Outcome *place_all(Builder b, Outcome *outcome, const Cycle *open);

static Outcome *fill_branch(const Builder *b, Op *branch, Outcome *const arms[2],
                            const Cycle *open) {
    Context *context = b->module->context;
    Outcome *merged = NEW(context, Outcome);
    merged->op = branch;
    for (int i = 0; i < 2; i++) {
        merged->sources[i] = place_all(builder_within(b, branch->regions[i]), arms[i], open);
        FOR_EACH (JumpTarget, target, merged->sources[i]->targets)
            add_edges(context, merged, target->block, target->edge_count);
    }
    return merged;
}

static Outcome *place_block(Builder *b, const BasicBlock *block, const Cycle *open) {
    Context *context = b->module->context;
    region_move_ops(block->ops, b->region, b->next);
    Outcome *first = bound_for(context, block->successors[0]);
    if (!block->branch)
        return first;
    return fill_branch(b, block->branch,
                       (Outcome *[]){first, bound_for(context, block->successors[1])}, open);
}

// Only the first iteration can start elsewhere than at the header.
static Outcome *place_cycle(Builder *b, Outcome *entries, const Cycle *cycle) {
    Module *module = b->module;
    Op *loop = ir_loop(b);
    loop->flags = cycle->header->loop_flags;
    Outcome *start = NEW(module->context, Outcome);
    FOR_EACH (JumpTarget, entry, entries->targets) {
        add_edges(module->context, start, entry->block, entry->edge_count);
        if (entries->targets.count > 1)
            LAST(start->targets).flag = carry(module, loop, flag_for(module, entries, entry->block),
                                              ir_bool(module, entry->block == cycle->header));
    }
    Outcome *body = place_all(builder_within(b, loop->regions[0]), start, cycle);
    loop_set_condition(loop, flag_for(module, body, cycle->repeat));
    Outcome *exits = narrow(module->context, body, (LayoutStep){.block = cycle->repeat}, false);
    exits->op = loop;
    return exits;
}

static Outcome *place_test(Builder *b, Outcome *outcome, Outcome *const arms[2],
                           const Cycle *open) {
    Value *condition = NULL;
    FOR_EACH (JumpTarget, target, arms[0]->targets) {
        Value *flag = flag_for(b->module, outcome, target->block);
        condition = condition ? ir_binary(b, OP_OR, condition, flag) : flag;
    }
    return fill_branch(b, ir_if(b, condition), arms, open);
}

static Outcome *place_all(Builder b, Outcome *outcome, const Cycle *open) {
    Context *context = b.module->context;
    for (LayoutStep step = next_step(outcome, open); step.block; step = next_step(outcome, open)) {
        b.location = (step.cycle ? step.cycle->header : step.block)->location;
        Outcome *others = narrow(context, outcome, step, false);
        if (others->targets.count > 0)
            outcome = place_test(&b, outcome,
                                 (Outcome *[]){narrow(context, outcome, step, true), others}, open);
        else if (step.cycle)
            outcome = place_cycle(&b, outcome, step.cycle);
        else
            outcome = place_block(&b, step.block, open);
    }
    return outcome;
}

void structure_graph(Builder *b, BasicBlockList blocks) {
    find_cycles(b->module, blocks);
    FOR_EACH (BasicBlock *, block, blocks)
        if (!(*block)->is_reachable)
            FOR_EACH_OP_BACKWARD (op, (*block)->ops)
                op_erase(op);
    blocks.items[0]->entry_count = 1;
    place_all(*b, bound_for(b->module->context, blocks.items[0]), NULL);
}
