// cycles.c: finds the loops of a control-flow graph, reducible or not.
//
// Each strongly connected component is a Cycle. Cutting the edges from within it to its header
// leaves components that are the cycles nested in it.
#include "frontend/lower/graph.h"

// Tarjan's algorithm, with its notes by block position.
typedef struct {
    int order, low_link; // From 1; 0 until the block is visited.
    bool is_on_stack;
    BasicBlockList predecessors;
} Notes;

typedef struct {
    Context *context;
    Notes *notes;
    BasicBlockList stack;
    int visit_count;
} CycleSearch;

bool cycle_contains(const Cycle *cycle, const BasicBlock *block) {
    const Cycle *around = block->cycle;
    while (around && around != cycle)
        around = around->parent;
    return around == cycle;
}

static bool is_repeat(const BasicBlock *block) {
    return block->cycle && block->cycle->repeat == block;
}

static void mark_reachable(Context *context, BasicBlockList blocks) {
    FOR_EACH (BasicBlock *, block, blocks)
        (*block)->is_reachable = false;
    BasicBlockList pending = {0};
    PUSH(context, pending, blocks.items[0]);
    while (pending.count) {
        BasicBlock *block = POP(pending);
        for (int i = 0; !block->is_reachable && i < block->successor_count; i++)
            PUSH(context, pending, block->successors[i]);
        block->is_reachable = true;
    }
}

// ---- Components ----

static void search_blocks(CycleSearch *search, BasicBlockList blocks, Cycle *parent);

static bool is_entry(const CycleSearch *search, const Cycle *cycle, const BasicBlock *block) {
    FOR_EACH (BasicBlock *, predecessor, search->notes[block->position].predecessors)
        if ((*predecessor)->cycle != cycle)
            return true;
    return false;
}

static void add_cycle(CycleSearch *search, BasicBlockList members, Cycle *parent) {
    Cycle *cycle = NEW(search->context, Cycle);
    *cycle = (Cycle){.parent = parent, .first_position = members.items[0]->position};
    FOR_EACH (BasicBlock *, member, members)
        (*member)->cycle = cycle;
    FOR_EACH (BasicBlock *, member, members) {
        int position = (*member)->position;
        cycle->first_position = position < cycle->first_position ? position : cycle->first_position;
        cycle->last_position = position > cycle->last_position ? position : cycle->last_position;
        if (is_entry(search, cycle, *member) &&
            (!cycle->header || position < cycle->header->position))
            cycle->header = *member;
    }

    cycle->repeat = NEW(search->context, BasicBlock);
    cycle->repeat->cycle = cycle;
    FOR_EACH (BasicBlock *, member, members)
        for (int i = 0; i < (*member)->successor_count; i++)
            if ((*member)->successors[i] == cycle->header)
                (*member)->successors[i] = cycle->repeat;
    search_blocks(search, members, cycle);
}

static bool jumps_to_itself(const BasicBlock *block) {
    return block->successors[0] == block || block->successors[1] == block;
}

static void pop_component(CycleSearch *search, const BasicBlock *root, Cycle *parent) {
    BasicBlockList members = {0};
    do {
        PUSH(search->context, members, POP(search->stack));
        search->notes[LAST(members)->position].is_on_stack = false;
    } while (LAST(members) != root);
    if (members.count > 1 || jumps_to_itself(root))
        add_cycle(search, members, parent);
}

static void visit(CycleSearch *search, BasicBlock *block, Cycle *parent) {
    Notes *notes = &search->notes[block->position];
    notes->order = notes->low_link = ++search->visit_count;
    notes->is_on_stack = true;
    PUSH(search->context, search->stack, block);
    for (int i = 0; i < block->successor_count; i++) {
        BasicBlock *next = block->successors[i];
        if (next->cycle != parent || is_repeat(next))
            continue;
        const Notes *next_notes = &search->notes[next->position];
        if (!next_notes->order)
            visit(search, next, parent);
        if (next_notes->is_on_stack && next_notes->low_link < notes->low_link)
            notes->low_link = next_notes->low_link;
    }
    if (notes->low_link == notes->order)
        pop_component(search, block, parent);
}

static void search_blocks(CycleSearch *search, BasicBlockList blocks, Cycle *parent) {
    FOR_EACH (BasicBlock *, block, blocks)
        search->notes[(*block)->position].order = 0;
    FOR_EACH (BasicBlock *, block, blocks)
        if ((*block)->is_reachable && !search->notes[(*block)->position].order)
            visit(search, *block, parent);
}

// ---- Edges ----

// An edge into a cycle stays, so that the cycle keeps its entries.
static BasicBlock *skip_empty_blocks(const BasicBlock *from, BasicBlock *to) {
    while (to->successor_count == 1 && !to->ops->first && cycle_contains(to->cycle, from))
        to = to->successors[0];
    return to;
}

static void count_edge(const BasicBlock *from, BasicBlock *to) {
    to->entry_count++;
    for (Cycle *entered = to->cycle; !cycle_contains(entered, from); entered = entered->parent)
        entered->entry_count++;
    for (Cycle *left = from->cycle; !cycle_contains(left, to); left = left->parent)
        left->exit_count++;
}

void find_cycles(Module *module, BasicBlockList blocks) {
    Context *context = module->context;
    CycleSearch search = {.context = context, .notes = NEW_ARRAY(context, Notes, blocks.count)};
    mark_reachable(context, blocks);
    FOR_EACH (BasicBlock *, block, blocks)
        for (int i = 0; (*block)->is_reachable && i < (*block)->successor_count; i++)
            PUSH(context, search.notes[(*block)->successors[i]->position].predecessors, *block);
    search_blocks(&search, blocks, NULL);

    // Most jumps go forward, so in this order each is skipped in a step or two.
    for (int position = blocks.count - 1; position >= 0; position--) {
        BasicBlock *block = blocks.items[position];
        for (int i = 0; block->is_reachable && i < block->successor_count; i++)
            block->successors[i] = skip_empty_blocks(block, block->successors[i]);
    }
    mark_reachable(context, blocks);
    FOR_EACH (BasicBlock *, block, blocks)
        for (int i = 0; (*block)->is_reachable && i < (*block)->successor_count; i++)
            count_edge(*block, (*block)->successors[i]);
}
