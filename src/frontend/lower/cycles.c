// cycles.c: finds the loops of a control-flow graph, reducible or not.
//
// Each strongly connected component is a Cycle. Cutting the edges from within it to its header
// leaves components that are the cycles nested in it.
#include "frontend/lower/graph.h"

#include "support/components.h"

#include <limits.h>

// Its tables are by block position.
typedef struct {
    Context *context;
    BasicBlockList *predecessors;
    int *nodes; // The block's number in the innermost BlockGraph that holds it.
} CycleSearch;

// The blocks of one cycle, or of the function if `parent` is null.
typedef struct {
    ComponentVisitor visitor; // First, so that a visit can find the rest.
    CycleSearch *search;
    BasicBlockList blocks;
    Cycle *parent;
} BlockGraph;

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
    FOR_EACH (BasicBlock *, predecessor, search->predecessors[block->position])
        if ((*predecessor)->cycle != cycle)
            return true;
    return false;
}

static void add_cycle(CycleSearch *search, BasicBlockList members, Cycle *parent) {
    Cycle *cycle = NEW(search->context, Cycle);
    *cycle = (Cycle){.parent = parent, .first_position = INT_MAX};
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

// A block that has joined a nested cycle is finished, so the edges to it can be left out.
static IntList successors_within(ComponentVisitor *visitor, int node) {
    const BlockGraph *graph = (BlockGraph *)visitor;
    const BasicBlock *block = graph->blocks.items[node];
    IntList nodes = {0};
    for (int i = 0; block->is_reachable && i < block->successor_count; i++) {
        const BasicBlock *next = block->successors[i];
        if (next->cycle == graph->parent && !is_repeat(next))
            PUSH(graph->search->context, nodes, graph->search->nodes[next->position]);
    }
    return nodes;
}

static void add_component(ComponentVisitor *visitor, IntList nodes) {
    const BlockGraph *graph = (BlockGraph *)visitor;
    const BasicBlock *first = graph->blocks.items[nodes.items[0]];
    if (!first->is_reachable || (nodes.count == 1 && !jumps_to_itself(first)))
        return;
    BasicBlockList members = {0};
    FOR_EACH (const int, node, nodes)
        PUSH(graph->search->context, members, graph->blocks.items[*node]);
    add_cycle(graph->search, members, graph->parent);
}

static void search_blocks(CycleSearch *search, BasicBlockList blocks, Cycle *parent) {
    for (int i = 0; i < blocks.count; i++)
        search->nodes[blocks.items[i]->position] = i;
    BlockGraph graph = {{successors_within, add_component}, search, blocks, parent};
    visit_components(search->context, &graph.visitor, blocks.count, blocks.count);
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
    CycleSearch search = {context, NEW_ARRAY(context, BasicBlockList, blocks.count),
                          NEW_ARRAY(context, int, blocks.count)};
    mark_reachable(context, blocks);
    FOR_EACH (BasicBlock *, block, blocks)
        for (int i = 0; (*block)->is_reachable && i < (*block)->successor_count; i++)
            PUSH(context, search.predecessors[(*block)->successors[i]->position], *block);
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
