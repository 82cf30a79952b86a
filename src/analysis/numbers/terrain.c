// terrain.c: the depths of loops, and the large cycles of the graph of dependence.
#include "analysis/numbers/terrain.h"

enum { LEAST_OPS_OF_STATE = 10 };

bool is_real_arithmetic(const Op *op) {
    return op_class(op) <= CLASS_COMPLEX && is_float(op_result(op)->type);
}

const Value *value_of_node(const Terrain *terrain, int node) {
    const ValueList *values = &terrain->activity->program->values;
    return node < values->count ? values->items[node] : NULL;
}

static void set_depths(const Terrain *terrain, const Region *region, int depth) {
    FOR_EACH_OP (op, region) {
        terrain->depths[op->index] = depth;
        const Function *callee = defined_callee(op);
        if (callee && terrain->depths[function_index(callee)] < depth)
            terrain->depths[function_index(callee)] = depth;
        for (int i = 0; i < op->region_count; i++)
            set_depths(terrain, op->regions[i], depth + (op_is_loop(op) && depth < DEEPEST_LOOP));
    }
}

// ---- Cycles, by Kosaraju's two searches ----

typedef struct {
    int node, next_edge;
} Visit;

static IntList postorder(const Terrain *terrain) {
    const Dependence *graph = terrain->activity->dependence;
    IntList order = {0};
    BitSet seen = {0};
    ARRAY(Visit) path = {0};
    for (int start = 0; start < node_count(graph); start++) {
        if (neighbours_of(graph, start, true).count && bitset_add(terrain->context, &seen, start))
            PUSH(terrain->context, path, ((Visit){start, 0}));
        while (path.count) {
            IntList successors = neighbours_of(graph, LAST(path).node, true);
            if (LAST(path).next_edge == successors.count) {
                PUSH(terrain->context, order, POP(path).node);
                continue;
            }
            int next = successors.items[LAST(path).next_edge++];
            if (bitset_add(terrain->context, &seen, next))
                PUSH(terrain->context, path, ((Visit){next, 0}));
        }
    }
    return order;
}

// Extends `component` by all that its nodes come from and that is not taken.
static void gather(const Terrain *terrain, IntList *component, BitSet *taken) {
    for (int i = 0; i < component->count; i++) {
        IntList sources = neighbours_of(terrain->activity->dependence, component->items[i], false);
        FOR_EACH (const int, source, sources)
            if (bitset_add(terrain->context, taken, *source))
                PUSH(terrain->context, *component, *source);
    }
}

static int count_arithmetic(const Terrain *terrain, IntList nodes) {
    int count = 0;
    FOR_EACH (const int, node, nodes) {
        const Value *value = value_of_node(terrain, *node);
        count += value && value->kind == VALUE_RESULT && is_real_arithmetic(value->op);
    }
    return count;
}

static void find_state(Terrain *terrain) {
    IntList order = postorder(terrain), component = {0};
    BitSet taken = {0};
    while (order.count) {
        int leader = POP(order);
        if (!bitset_add(terrain->context, &taken, leader))
            continue;
        component.count = 0;
        PUSH(terrain->context, component, leader);
        gather(terrain, &component, &taken);
        if (count_arithmetic(terrain, component) >= LEAST_OPS_OF_STATE)
            FOR_EACH (const int, node, component)
                bitset_add(terrain->context, &terrain->state, *node);
    }
}

Terrain survey_terrain(const Activity *activity) {
    const Program *program = activity->program;
    Context *context = program->module->context;
    Terrain terrain = {.context = context,
                       .activity = activity,
                       .depths = NEW_ARRAY(context, int, program->ops.count)};
    for (int i = program->functions.count - 1; i >= 0; i--) {
        const Function *function = program->functions.items[i];
        set_depths(&terrain, function->body, terrain.depths[function_index(function)]);
    }
    for (int depth = DEEPEST_LOOP; depth >= 0; depth--)
        FOR_EACH (Op *const, op, program->ops)
            if (depth_of(&terrain, *op) == depth && is_real_arithmetic(*op))
                PUSH(context, terrain.arithmetic, *op);
    find_state(&terrain);
    return terrain;
}
