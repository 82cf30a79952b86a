// flow.c: the depths of loops, and the large cycles of the activity graph.
#include "analysis/numbers/flow.h"

enum { LEAST_OPS_OF_STATE = 10 };

bool is_real_arithmetic(const Op *op) {
    return op_class(op) <= CLASS_COMPLEX && is_float(op_result(op)->type);
}

const Value *value_of_node(const FlowGraph *graph, int node) {
    const ValueList *values = &graph->activity->program->values;
    return node < values->count ? values->items[node] : NULL;
}

static void set_depths(const FlowGraph *graph, const Region *region, int depth) {
    FOR_EACH_OP (op, region) {
        graph->depths[op->index] = depth;
        const Function *callee = defined_callee(op);
        if (callee && graph->depths[function_index(callee)] < depth)
            graph->depths[function_index(callee)] = depth;
        for (int i = 0; i < op->region_count; i++)
            set_depths(graph, op->regions[i], depth + (op_is_loop(op) && depth < DEEPEST_LOOP));
    }
}

// ---- Cycles, by Kosaraju's two searches ----

typedef struct {
    int node, next_edge;
} OpenNode;

static IntList postorder(const FlowGraph *graph) {
    const ActivityGraph *edges = graph->activity->graph;
    IntList order = {0};
    BitSet seen = {0};
    ARRAY(OpenNode) path = {0};
    for (int start = 0; start < node_count(edges); start++) {
        if (neighbours_of(edges, start, true).count && bitset_add(graph->context, &seen, start))
            PUSH(graph->context, path, ((OpenNode){start, 0}));
        while (path.count) {
            IntList successors = neighbours_of(edges, LAST(path).node, true);
            if (LAST(path).next_edge == successors.count) {
                PUSH(graph->context, order, POP(path).node);
                continue;
            }
            int next = successors.items[LAST(path).next_edge++];
            if (bitset_add(graph->context, &seen, next))
                PUSH(graph->context, path, ((OpenNode){next, 0}));
        }
    }
    return order;
}

// Extends `component` by all that its nodes come from and that is not taken.
static void gather(const FlowGraph *graph, IntList *component, BitSet *taken) {
    for (int i = 0; i < component->count; i++) {
        IntList sources = neighbours_of(graph->activity->graph, component->items[i], false);
        FOR_EACH (const int, source, sources)
            if (bitset_add(graph->context, taken, *source))
                PUSH(graph->context, *component, *source);
    }
}

static int count_arithmetic(const FlowGraph *graph, IntList nodes) {
    int count = 0;
    FOR_EACH (const int, node, nodes) {
        const Value *value = value_of_node(graph, *node);
        count += value && value->kind == VALUE_RESULT && is_real_arithmetic(value->op);
    }
    return count;
}

static void find_state(FlowGraph *graph) {
    IntList order = postorder(graph), component = {0};
    BitSet taken = {0};
    while (order.count) {
        int leader = POP(order);
        if (!bitset_add(graph->context, &taken, leader))
            continue;
        component.count = 0;
        PUSH(graph->context, component, leader);
        gather(graph, &component, &taken);
        if (count_arithmetic(graph, component) >= LEAST_OPS_OF_STATE)
            FOR_EACH (const int, node, component)
                bitset_add(graph->context, &graph->state, *node);
    }
}

FlowGraph build_flow_graph(const Activity *activity) {
    const Program *program = activity->program;
    Context *context = program->module->context;
    FlowGraph graph = {.context = context,
                       .activity = activity,
                       .depths = NEW_ARRAY(context, int, program->ops.count)};
    for (int i = program->functions.count - 1; i >= 0; i--) {
        const Function *function = program->functions.items[i];
        set_depths(&graph, function->body, graph.depths[function_index(function)]);
    }
    for (int depth = DEEPEST_LOOP; depth >= 0; depth--)
        FOR_EACH (Op *const, op, program->ops)
            if (depth_of(&graph, *op) == depth && is_real_arithmetic(*op))
                PUSH(context, graph.arithmetic, *op);
    find_state(&graph);
    return graph;
}
