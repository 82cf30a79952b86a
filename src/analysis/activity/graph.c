// graph.c: builds the graph along which derivatives flow, and searches it both ways.
//
// Its nodes are values, opaque calls and the parts of objects. Comparisons, addresses and
// conversions between floats and integers have no edges; the bits of a float do.
#include "analysis/activity/graph.h"

#include "analysis/activity/members.h"
#include "analysis/calls/model.h"

enum { NO_NODE = -1, SPARE_NODES = 256 }; // The spare ones are for hubs.

typedef struct {
    IntList successors, predecessors;
} ActivityNode;

struct ActivityGraph {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    const Program *program;
    const Views *views;
    const Question *question;
    ARRAY(ActivityNode) nodes;
    Memo *hubs;
    BitSet varied, useful;
    bool outputs_are_varied;
};

bool is_discarded(const Question *question, const Object *object) {
    if (member_role(question, object))
        return member_role(question, object)->role == ROLE_DISCARDED;
    return object->argument && question->roles[object->argument->position] == ROLE_DISCARDED;
}

Role role_of_object(const Question *question, const Object *object) {
    if (is_discarded(question, object))
        return ROLE_SHADOWED;
    if (member_role(question, object))
        return member_role(question, object)->role;
    if (object->argument)
        return question->roles[object->argument->position];
    return global_list_contains(question->input_globals, object->global) ? ROLE_SHADOWED
                                                                         : ROLE_CONSTANT;
}

static int value_node(const Value *value) {
    bool can_carry = !is_pointer(value->type) && value->type->kind != TYPE_BOOL;
    return can_carry && !ir_is_constant(value) ? value->index : NO_NODE;
}

int call_node(const ActivityGraph *graph, const Op *opaque_call) {
    return graph->program->values.count + opaque_call->index;
}

static int part_node(const ActivityGraph *graph, int object, ObjectPart part) {
    return graph->program->values.count + graph->program->ops.count + object * PART_COUNT +
           (int)part;
}

int floats_node(const ActivityGraph *graph, int object) {
    return part_node(graph, object, PART_FLOATS);
}

int node_count(const ActivityGraph *graph) { return graph->nodes.count; }

IntList neighbours_of(const ActivityGraph *graph, int node, bool forward) {
    return forward ? graph->nodes.items[node].successors : graph->nodes.items[node].predecessors;
}

static void add_edge(const ActivityGraph *graph, int from, int to) {
    if (from == NO_NODE || to == NO_NODE)
        return;
    PUSH(graph->context, graph->nodes.items[from].successors, to);
    PUSH(graph->context, graph->nodes.items[to].predecessors, from);
}

static bool takes_derivatives(const ActivityGraph *graph, int object) {
    const Global *global = object_at(graph->views->points_to, object)->global;
    return !global || !(global->is_literal || global->has_no_derivative);
}

// The node through which one part of all the objects is read, or else written. A set of several has
// a *hub*, so that the number of edges is not that of the accesses times that of the objects.
static int access_node(ActivityGraph *graph, const BitSet *objects, ObjectPart part,
                       bool is_write) {
    static const MemoTable hubs[] = {{sizeof(int[PART_COUNT])}, {sizeof(int[PART_COUNT])}};
    int first = bitset_next(objects, 0);
    if (first < 0 || bitset_next(objects, first + 1) < 0)
        return first < 0 || (is_write && !takes_derivatives(graph, first))
                   ? NO_NODE
                   : part_node(graph, first, part);
    int *hub = (int *)bitset_record(graph->hubs, &hubs[is_write], objects) + part;
    if (*hub)
        return *hub;
    *hub = graph->nodes.count;
    PUSH(graph->context, graph->nodes, (ActivityNode){0});
    FOR_EACH_BIT (object, objects)
        if (!is_write)
            add_edge(graph, part_node(graph, object, part), *hub);
        else if (takes_derivatives(graph, object))
            add_edge(graph, *hub, part_node(graph, object, part));
    return *hub;
}

static void add_reads(ActivityGraph *graph, const BitSet *objects, ObjectPart part, int to) {
    if (to != NO_NODE)
        add_edge(graph, access_node(graph, objects, part, false), to);
}

static void add_writes(ActivityGraph *graph, int from, const BitSet *objects, ObjectPart part) {
    if (from != NO_NODE)
        add_edge(graph, from, access_node(graph, objects, part, true));
}

static const BitSet *objects_of(const ActivityGraph *graph, const Value *pointer) {
    return pointees(graph->views->points_to, pointer);
}

static void flow(FlowVisitor *visitor, Value *from, Value *to) {
    add_edge((const ActivityGraph *)visitor, value_node(from), value_node(to));
}

// An integer that is stored over a float counts among the floats, and a load looks at both.
static void add_load(ActivityGraph *graph, const Value *address, const Value *loaded) {
    if (is_constant_field(graph->question, graph->views->points_to, address))
        return;
    bool is_real = is_float(loaded->type);
    bool puns = may_pun(graph->views, address, is_real ? CELL_INTEGER : CELL_FLOAT);
    if (is_real || puns)
        add_reads(graph, objects_of(graph, address), PART_FLOATS, value_node(loaded));
    if (!is_real || puns)
        add_reads(graph, objects_of(graph, address), PART_INTEGERS, value_node(loaded));
    if (is_raw_type(loaded->type))
        add_reads(graph, objects_of(graph, address), PART_TEXT, value_node(loaded));
}

static void add_store(ActivityGraph *graph, const Value *address, const Value *stored) {
    bool is_real = is_float(stored->type) || may_pun(graph->views, address, CELL_FLOAT);
    add_writes(graph, value_node(stored), objects_of(graph, address),
               is_real ? PART_FLOATS : PART_INTEGERS);
    if (is_raw_type(stored->type))
        add_writes(graph, value_node(stored), objects_of(graph, address), PART_TEXT);
}

static void add_copy(ActivityGraph *graph, const Value *destination, const Value *source) {
    for (ObjectPart part = PART_FLOATS; part < PART_COUNT; part++)
        add_writes(graph, access_node(graph, objects_of(graph, source), part, false),
                   objects_of(graph, destination), part);
}

static void add_passage(ActivityGraph *graph, int call, const BitSet *objects, bool is_read,
                        bool is_written, bool is_text) {
    for (ObjectPart part = is_text ? PART_TEXT : PART_FLOATS; part < PART_COUNT; part++) {
        if (is_read)
            add_reads(graph, objects, part, call);
        if (is_written && part != PART_INTEGERS)
            add_writes(graph, call, objects, part);
    }
}

// Anything that an opaque call writes may depend on anything that it reaches. That includes what it
// only overwrites, as the derivatives there would otherwise outlive their values.
static void add_opaque_call(ActivityGraph *graph, const Op *call) {
    const PointsTo *points_to = graph->views->points_to;
    int node = call_node(graph, call);
    for (int i = 1; i < call->operands.count; i++) {
        if (call_takes_state(call, i))
            continue;
        BitSet reached = reachable_objects(points_to, op_operand(call, i));
        add_edge(graph, value_node(op_operand(call, i)), node);
        add_passage(graph, node, &reached, true, call_may_write(call, i), call_takes_text(call, i));
        if (call_is_intrinsic(call) && call_may_write(call, i))
            add_writes(graph, node, &reached, PART_INTEGERS);
    }
    if (call->results.count && (is_float(op_result(call)->type) || call_may_return_bits(call)))
        add_edge(graph, node, value_node(op_result(call)));
    unsigned traits = call_traits(call);
    BitSet ambient = ambient_objects(points_to, call);
    add_passage(graph, node, &ambient, traits & CALL_READS_STATE, traits & CALL_WRITES_STATE,
                false);
}

// Bytes that arrive where no float is kept are read back as integers.
static bool receives_into_part(const Views *views, const Endpoint *endpoint, ObjectPart part) {
    if (!endpoint->received)
        return false;
    return part == PART_FLOATS || endpoint->payload == PAYLOAD_INTEGERS ||
           (part == PART_INTEGERS && !may_address_floats(views, endpoint->received));
}

// The calls of a channel are one node, in effect. Integers can carry no more than a float's bits.
static void add_endpoint(ActivityGraph *graph, const Endpoint *endpoint) {
    int node = call_node(graph, endpoint->call), leader = call_node(graph, endpoint->leader->call);
    add_edge(graph, node, leader);
    add_edge(graph, leader, node);
    for (ObjectPart part = PART_FLOATS; part < PART_COUNT; part++) {
        bool is_real = endpoint->payload != PAYLOAD_INTEGERS;
        if (endpoint->payload != PAYLOAD_OTHER && is_real != (part == PART_FLOATS))
            continue;
        if (endpoint->sent)
            add_reads(graph, objects_of(graph, endpoint->sent), part, node);
        if (may_be_in_place(endpoint))
            add_reads(graph, objects_of(graph, endpoint->received), part, node);
        if (receives_into_part(graph->views, endpoint, part))
            add_writes(graph, node, objects_of(graph, endpoint->received), part);
    }
}

static bool passes_bits(const Op *op, int operand) {
    const Type *from = op_operand(op, operand)->type;
    const Type *to = op_result(op)->type;
    if (op->code == OP_BITCAST)
        return true;
    bool is_shift_count = operand == 1 && (op->code == OP_SHL || op->code == OP_SHR);
    return is_integer(from) && is_integer(to) && !is_shift_count;
}

static void add_arithmetic(const ActivityGraph *graph, const Op *op) {
    for (int i = 0; i < op->operands.count; i++) {
        bool is_real = is_float(op_operand(op, i)->type) && is_float(op_result(op)->type);
        if (is_real ? graph->question->has_partial(op, i) : passes_bits(op, i))
            FOR_EACH (Value *const, result, op->results)
                add_edge(graph, value_node(op_operand(op, i)), value_node(*result));
    }
}

static void add_op(ActivityGraph *graph, const Op *op) {
    if (op->code == OP_FETCH_ADD)
        add_store(graph, op_operand(op, 0), op_operand(op, 1));
    if (op->code == OP_LOAD || op->code == OP_FETCH_ADD)
        add_load(graph, op_operand(op, 0), op_result(op));
    else if (op->code == OP_LOAD_BITS && may_pun(graph->views, op_operand(op, 0), CELL_FLOAT))
        add_reads(graph, objects_of(graph, op_operand(op, 0)), PART_FLOATS,
                  value_node(op_result(op)));
    else if (op->code == OP_STORE || op->code == OP_ACCUMULATE)
        add_store(graph, op_operand(op, 0), op_operand(op, 1));
    else if (op_is_shuffle(op))
        add_edge(graph, value_node(op_operand(op, 0)), value_node(op_result(op)));
    else if (op->code == OP_COPY)
        add_copy(graph, op_operand(op, 0), op_operand(op, 1));
    else if (op->code == OP_REALLOC)
        add_copy(graph, op_result(op), op_operand(op, 0));
    else if (op_class(op) <= CLASS_COMPLEX && op->code != OP_SELECT && op->code != OP_GRAFT)
        add_arithmetic(graph, op);
    else if (is_constant_call(op) || message_function(op))
        return;
    else if (is_opaque_call(op))
        add_opaque_call(graph, op);
    else
        visit_flows(op, &graph->visitor);
}

// Two paths from one root may lead to one array, so what is stored along one may be loaded along
// the other. That makes no difference if the caller gives them all shadows, and for members
// that the wrapper compares as it runs.
static void join_paths(const ActivityGraph *graph) {
    const PointsTo *points_to = graph->views->points_to;
    int *firsts = NEW_ARRAY(graph->context, int, object_count(points_to)); // By root.
    for (int i = 0; i < object_count(points_to); i++) {
        const Object *object = object_at(points_to, i);
        if (object->kind != OBJECT_BEYOND || !(graph->views->objects[i].cells & CELL_FLOAT) ||
            is_restrict_member(object->member) ||
            (member_role(graph->question, object) && !object->is_summary) ||
            role_of_object(graph->question, object) == ROLE_SHADOWED)
            continue;
        int *first = &firsts[object->root];
        *first = *first ? *first : i;
        if (*first == i)
            continue;
        add_edge(graph, floats_node(graph, i), floats_node(graph, *first));
        add_edge(graph, floats_node(graph, *first), floats_node(graph, i));
    }
}

static void search(const ActivityGraph *graph, IntList pending, BitSet *reached, bool forward) {
    while (pending.count) {
        int node = POP(pending);
        if (node == NO_NODE || !bitset_add(graph->context, reached, node))
            continue;
        IntList neighbours = neighbours_of(graph, node, forward);
        FOR_EACH (const int, next, neighbours)
            PUSH(graph->context, pending, *next);
    }
}

// The caller sees the shadows of the blocks that are left to it, and of all that a result reaches.
static BitSet objects_left_to_caller(const Program *program, const Views *views,
                                     const Question *question) {
    Context *context = program->context;
    const Op *yield = program->entry->body->last;
    BitSet returned = {0}, held = {0};
    if (question->seeds_result)
        returned = reachable_objects(views->points_to, op_operand(yield, 0));
    for (int i = 0; i < object_count(views->points_to); i++)
        if (role_of_object(question, object_at(views->points_to, i)) == ROLE_SHADOWED &&
            !has_hidden_shadow(question, object_at(views->points_to, i)))
            bitset_add(context, &held, i);
    close_over_contents(views->points_to, &held);
    BitSet left = {0};
    for (int i = 0; i < object_count(views->points_to); i++) {
        ObjectKind kind = object_at(views->points_to, i)->kind;
        bool is_seen = bitset_has(&returned, i) ? kind == OBJECT_HEAP || kind == OBJECT_GLOBAL
                                                : kind == OBJECT_HEAP && bitset_has(&held, i);
        if (is_seen && (views->objects[i].cells & CELL_FLOAT))
            bitset_add(context, &left, i);
    }
    return left;
}

static IntList shadowed_objects(const ActivityGraph *graph) {
    BitSet left = objects_left_to_caller(graph->program, graph->views, graph->question);
    IntList nodes = {0};
    for (int i = 0; i < object_count(graph->views->points_to); i++)
        if (role_of_object(graph->question, object_at(graph->views->points_to, i)) ==
                ROLE_SHADOWED ||
            bitset_has(&left, i))
            PUSH(graph->context, nodes, part_node(graph, i, PART_FLOATS));
    return nodes;
}

static IntList inputs_of(const ActivityGraph *graph) {
    IntList nodes = shadowed_objects(graph);
    FOR_EACH (Value *const, argument, graph->program->entry->body->arguments)
        if (graph->question->roles[(*argument)->position] == ROLE_SHADOWED)
            PUSH(graph->context, nodes, value_node(*argument));
    return nodes;
}

static IntList outputs_of(const ActivityGraph *graph) {
    IntList nodes = shadowed_objects(graph);
    if (graph->question->seeds_result)
        PUSH(graph->context, nodes, value_node(op_operand(graph->program->entry->body->last, 0)));
    return nodes;
}

static bool any_is_fed(const ActivityGraph *graph, IntList outputs) {
    FOR_EACH (const int, output, outputs) {
        if (*output == NO_NODE)
            continue;
        if (*output < graph->program->values.count && bitset_has(&graph->varied, *output))
            return true;
        FOR_EACH (const int, source, graph->nodes.items[*output].predecessors)
            if (bitset_has(&graph->varied, *source))
                return true;
    }
    return false;
}

const ActivityGraph *build_activity_graph(const Program *program, const Views *views,
                                          const Channels *channels, const Question *question) {
    Context *context = program->context;
    ActivityGraph *graph = NEW(context, ActivityGraph);
    *graph = (ActivityGraph){.visitor = {flow},
                             .context = context,
                             .program = program,
                             .views = views,
                             .question = question};
    graph->hubs = memo_new(context);
    int count = floats_node(graph, object_count(views->points_to));
    graph->nodes.items = NEW_ARRAY(context, ActivityNode, count + SPARE_NODES);
    graph->nodes.count = count;
    graph->nodes.capacity = count + SPARE_NODES;
    FOR_EACH (Op *const, op, program->ops)
        if (program->owners[(*op)->index]->derivation != DERIVE_AS_CONSTANT)
            add_op(graph, *op);
    FOR_EACH (const Endpoint, endpoint, channels->endpoints)
        add_endpoint(graph, endpoint);
    join_paths(graph);
    search(graph, inputs_of(graph), &graph->varied, true);
    search(graph, outputs_of(graph), &graph->useful, false);
    graph->outputs_are_varied = any_is_fed(graph, outputs_of(graph));
    return graph;
}

static bool is_active_node(const ActivityGraph *graph, int node) {
    return node != NO_NODE && bitset_has(&graph->varied, node) && bitset_has(&graph->useful, node);
}

bool is_varied(const ActivityGraph *graph, const Value *value) {
    return value_node(value) != NO_NODE && bitset_has(&graph->varied, value_node(value));
}

bool is_varied_part(const ActivityGraph *graph, int object, ObjectPart part) {
    return bitset_has(&graph->varied, part_node(graph, object, part));
}

bool is_useful(const ActivityGraph *graph, const Value *value) {
    return value_node(value) != NO_NODE && bitset_has(&graph->useful, value_node(value));
}

bool is_useful_part(const ActivityGraph *graph, int object, ObjectPart part) {
    return bitset_has(&graph->useful, part_node(graph, object, part));
}

bool has_varied_floats(const ActivityGraph *graph, const BitSet *objects) {
    FOR_EACH_BIT (object, objects)
        if (is_varied_part(graph, object, PART_FLOATS))
            return true;
    return false;
}

bool has_useful_floats(const ActivityGraph *graph, const BitSet *objects) {
    FOR_EACH_BIT (object, objects)
        if (is_useful_part(graph, object, PART_FLOATS))
            return true;
    return false;
}

bool has_varied_operand(const ActivityGraph *graph, const Op *op) {
    FOR_EACH (Use *const, use, op->operands)
        if (is_varied(graph, (*use)->value))
            return true;
    return false;
}

bool is_active_value(const ActivityGraph *graph, const Value *value) {
    return is_active_node(graph, value_node(value));
}

bool is_active_part(const ActivityGraph *graph, int object, ObjectPart part) {
    return is_active_node(graph, part_node(graph, object, part));
}

bool is_active_opaque_call(const ActivityGraph *graph, const Op *call) {
    return is_active_node(graph, call_node(graph, call));
}

static bool has_neighbour_in(const ActivityGraph *graph, int object, bool forward,
                             const BitSet *nodes) {
    IntList neighbours = neighbours_of(graph, floats_node(graph, object), forward);
    FOR_EACH (const int, node, neighbours)
        if (bitset_has(nodes, *node))
            return true;
    return false;
}

bool is_given_derivatives(const ActivityGraph *graph, int object) {
    return has_neighbour_in(graph, object, false, &graph->varied);
}

bool carries_derivatives(const ActivityGraph *graph, int object) {
    return is_given_derivatives(graph, object) &&
           has_neighbour_in(graph, object, true, &graph->useful);
}

bool outputs_are_varied(const ActivityGraph *graph) { return graph->outputs_are_varied; }
