// subsets.c: a worklist solver that collapses cycles.
//
// A set that has grown waits in a queue to pass its members on. Whenever the work since the last
// time is a few times the graph's size, the cycles are collapsed and the queue is put in the order
// of the edges. That at most adds a constant factor, and lets members cross a long chain in one go.
#include "analysis/memory/solver/subsets.h"

#include "support/components.h"

enum { NOTICE_STEPS = 4, WORK_BETWEEN_COLLAPSES = 4 };

typedef struct {
    SetId leader; // Itself, or a set that it was merged into.
    bool is_queued;
    SetId last_predecessor; // Plus one. It serves to drop repeated edges.
    BitSet members;
    IntList successors;
    ARRAY(Watcher *) watchers;
} SubsetNode;

struct SubsetGraph {
    ComponentVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    ARRAY(SubsetNode *) nodes;
    IntList queue, next_queue;
    int64_t size, steps, budget, next_collapse;
};

int set_count(const SubsetGraph *graph) { return graph->nodes.count; }

SetId representative(const SubsetGraph *graph, SetId set) {
    SubsetNode **nodes = graph->nodes.items;
    while (nodes[set]->leader != set)
        set = nodes[set]->leader = nodes[nodes[set]->leader]->leader;
    return set;
}

static SubsetNode *node_of(const SubsetGraph *graph, SetId set) {
    return graph->nodes.items[representative(graph, set)];
}

const BitSet *members_of(const SubsetGraph *graph, SetId set) {
    return &node_of(graph, set)->members;
}

// ---- Constraints ----

void spend_steps(SubsetGraph *graph, int steps) { graph->steps += steps; }

static void enqueue(SubsetGraph *graph, SubsetNode *node) {
    if (!node->is_queued)
        PUSH(graph->context, graph->next_queue, node->leader);
    node->is_queued = true;
}

static void pass_members(SubsetGraph *graph, const SubsetNode *from, SubsetNode *to) {
    graph->steps++;
    if (bitset_unite(graph->context, &to->members, &from->members))
        enqueue(graph, to);
}

SetId new_set(SubsetGraph *graph) {
    SubsetNode *node = NEW(graph->context, SubsetNode);
    node->leader = graph->nodes.count;
    PUSH(graph->context, graph->nodes, node);
    graph->size++;
    return node->leader;
}

void add_member(SubsetGraph *graph, SetId set, int member) {
    if (bitset_add(graph->context, &node_of(graph, set)->members, member))
        enqueue(graph, node_of(graph, set));
}

void add_subset(SubsetGraph *graph, SetId part, SetId whole) {
    SubsetNode *from = node_of(graph, part), *to = node_of(graph, whole);
    if (from == to)
        return;
    PUSH(graph->context, from->successors, to->leader);
    graph->size++;
    if (!from->is_queued)
        pass_members(graph, from, to);
}

void watch_set(SubsetGraph *graph, SetId set, Watcher *watcher) {
    SubsetNode *node = node_of(graph, set);
    PUSH(graph->context, node->watchers, watcher);
    enqueue(graph, node);
}

// ---- Cycles ----

static IntList distinct_successors(ComponentVisitor *visitor, int set) {
    SubsetGraph *graph = (SubsetGraph *)visitor;
    IntList *successors = &graph->nodes.items[set]->successors;
    int kept = 0;
    FOR_EACH (const int, successor, *successors) {
        SubsetNode *next = node_of(graph, *successor);
        if (next->leader != set && next->last_predecessor != set + 1)
            successors->items[kept++] = next->leader;
        next->last_predecessor = set + 1;
    }
    graph->size -= successors->count - kept;
    successors->count = kept;
    return *successors;
}

static void merge(const SubsetGraph *graph, SubsetNode *leader, SubsetNode *follower) {
    bitset_unite(graph->context, &leader->members, &follower->members);
    FOR_EACH (const int, successor, follower->successors)
        PUSH(graph->context, leader->successors, *successor);
    FOR_EACH (Watcher *const, watcher, follower->watchers)
        PUSH(graph->context, leader->watchers, *watcher);
    *follower = (SubsetNode){.leader = leader->leader};
    leader->is_queued = true;
}

static void collapse_component(ComponentVisitor *visitor, IntList sets) {
    SubsetGraph *graph = (SubsetGraph *)visitor;
    SubsetNode *leader = graph->nodes.items[sets.items[0]];
    for (int i = 1; i < sets.count; i++)
        merge(graph, leader, graph->nodes.items[sets.items[i]]);
    if (leader->leader != sets.items[0])
        return;
    leader->is_queued = true;
    PUSH(graph->context, graph->queue, leader->leader);
}

// Leaves every set in the queue, which is taken from its end, and so in the order of the edges.
static void collapse_cycles(SubsetGraph *graph) {
    FOR_EACH (SubsetNode *const, node, graph->nodes)
        (*node)->last_predecessor = 0;
    graph->queue.count = graph->next_queue.count = 0;
    visit_components(graph->context, &graph->visitor, set_count(graph), set_count(graph));
    graph->next_collapse = graph->steps + WORK_BETWEEN_COLLAPSES * graph->size;
}

// ---- Solving ----

static void tell_watcher(SubsetGraph *graph, Watcher *watcher, const BitSet *members) {
    graph->steps++;
    for (int member = bitset_next_outside(members, &watcher->noticed, 0);
         member >= 0 && graph->steps <= graph->budget;
         member = bitset_next_outside(members, &watcher->noticed, member + 1)) {
        bitset_add(graph->context, &watcher->noticed, member);
        graph->steps += NOTICE_STEPS;
        watcher->notice(watcher, member);
    }
}

// The node's lists may grow meanwhile.
static void pass_on(SubsetGraph *graph, SubsetNode *node) {
    node->is_queued = false;
    for (int i = 0; i < node->successors.count; i++)
        pass_members(graph, node, node_of(graph, node->successors.items[i]));
    for (int i = 0; i < node->watchers.count; i++)
        tell_watcher(graph, node->watchers.items[i], &node->members);
}

static void refill_queue(SubsetGraph *graph) {
    if (graph->steps >= graph->next_collapse)
        collapse_cycles(graph);
    while (graph->next_queue.count)
        PUSH(graph->context, graph->queue, POP(graph->next_queue));
}

bool solve_subsets(SubsetGraph *graph) {
    while (graph->steps <= graph->budget && (graph->queue.count || graph->next_queue.count)) {
        if (!graph->queue.count)
            refill_queue(graph);
        pass_on(graph, node_of(graph, POP(graph->queue)));
    }
    return graph->steps <= graph->budget;
}

SubsetGraph *subset_graph_new(Context *context, int64_t budget) {
    SubsetGraph *graph = NEW(context, SubsetGraph);
    *graph = (SubsetGraph){{distinct_successors, collapse_component}, context, .budget = budget};
    return graph;
}
