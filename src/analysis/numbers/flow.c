// flow.c: the depths of loops, and the large cycles of the activity graph.
#include "analysis/numbers/flow.h"

#include "support/components.h"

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

// ---- Cycles ----

static int count_arithmetic(const FlowGraph *graph, IntList nodes) {
    int count = 0;
    FOR_EACH (const int, node, nodes) {
        const Value *value = value_of_node(graph, *node);
        count += value && value->kind == VALUE_RESULT && is_real_arithmetic(value->op);
    }
    return count;
}

typedef struct {
    ComponentVisitor visitor; // First, so that a visit can find the rest.
    FlowGraph *graph;
} StateSearch;

static IntList successors_of(ComponentVisitor *visitor, int node) {
    return neighbours_of(((const StateSearch *)visitor)->graph->activity->graph, node, true);
}

static void note_state(ComponentVisitor *visitor, IntList component) {
    FlowGraph *graph = ((const StateSearch *)visitor)->graph;
    if (count_arithmetic(graph, component) >= LEAST_OPS_OF_STATE)
        FOR_EACH (const int, node, component)
            bitset_add(graph->context, &graph->state, *node);
}

static void find_state(FlowGraph *graph) {
    StateSearch search = {{successors_of, note_state}, graph};
    int count = node_count(graph->activity->graph);
    visit_components(graph->context, &search.visitor, count, count);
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
