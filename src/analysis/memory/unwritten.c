// unwritten.c: follows the addresses of static objects, to find which of them nothing writes, and
// which other code can get hold of.
//
// Each pointer gets the set of depths at which memory may be written through it: 0 is its target,
// 1 the target of a pointer stored there, and so on. Sets flow backward, from a use to where the
// pointer came from, so tables that share a reader stay apart. A pointer that goes where it cannot
// be followed escapes, and gets every depth. A set grows at most eight times: the time is linear.
// The other fates are found in the same way, from other uses than writes.
#include "analysis/memory/unwritten.h"

#include "analysis/calls/model.h"
#include "analysis/program.h"
#include "support/hash.h"

typedef uint8_t Depths;

enum { TARGET = 1, DEEPEST = 0x80, EVERY_DEPTH = 0xff, BEYOND_TARGET = EVERY_DEPTH - TARGET };

// How a pointer is related to one that it takes its set from.
typedef enum { BECOMES, IS_LOADED_TO_GIVE, IS_STORED_IN, IS_COPIED_TO } Relation;

typedef struct AddressNode AddressNode;

typedef struct {
    AddressNode *source;
    Relation relation;
} AddressEdge;

struct AddressNode {
    const Value *pointer;
    Depths depths;
    ARRAY(AddressEdge) edges;
    UT_hash_handle hh;
};

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    unsigned fates; // Those that are being followed.
    AddressNode *nodes;
    ARRAY(AddressNode *) grown;
} Graph;

// ---- The graph ----

static AddressNode *node_of(Graph *graph, const Value *pointer) {
    Context *context = graph->context;
    AddressNode *node = NULL;
    HASH_FIND_PTR(graph->nodes, &pointer, node);
    if (!node) {
        node = NEW(context, AddressNode);
        node->pointer = pointer;
        HASH_ADD_PTR(graph->nodes, pointer, node);
    }
    return node;
}

static void grow(Graph *graph, AddressNode *node, Depths depths) {
    if (depths & ~node->depths)
        PUSH(graph->context, graph->grown, node);
    node->depths |= depths;
}

static void mark_as(Graph *graph, unsigned fates, const Value *value, Depths depths) {
    if (is_pointer(value->type) && (fates & graph->fates))
        grow(graph, node_of(graph, value), depths);
}

// The pointer goes where it cannot be followed.
static void mark(Graph *graph, const Value *value, Depths depths) {
    mark_as(graph, FATE_WRITTEN | FATE_ESCAPED, value, depths);
}

static void relate(Graph *graph, const Value *source, Relation relation, const Value *other) {
    if (!is_pointer(source->type) || !is_pointer(other->type))
        return;
    AddressEdge edge = {node_of(graph, source), relation};
    AddressNode *node = node_of(graph, other);
    PUSH(graph->context, node->edges, edge);
}

// The deepest depth stands for all that lie beyond it too.
static Depths seen_from_source(Depths depths, Relation relation) {
    if (relation == IS_LOADED_TO_GIVE)
        return (Depths)(depths << 1 | (depths & DEEPEST));
    if (relation == IS_STORED_IN)
        return (Depths)(depths >> 1 | (depths & DEEPEST));
    return relation == IS_COPIED_TO ? depths & BEYOND_TARGET : depths;
}

static void solve(Graph *graph) {
    while (graph->grown.count) {
        const AddressNode *node = POP(graph->grown);
        FOR_EACH (const AddressEdge, edge, node->edges)
            grow(graph, edge->source, seen_from_source(node->depths, edge->relation));
    }
}

// ---- Memory ----

// Seen as another type, the pointers in an object could be read as numbers, which are not followed.
static void view_as(Graph *graph, const Value *pointer, const Type *type) {
    const Type *held = pointer->type->element;
    while (is_pointer(type) && held != type->element && is_sequence(held))
        held = held->element;
    if (!is_pointer(type))
        mark(graph, pointer, EVERY_DEPTH);
    else if (held != type->element)
        mark(graph, pointer, BEYOND_TARGET);
}

static bool moves_pointer(const Op *op) {
    return op_is_move(op) && is_pointer(op_operand(op, 0)->type);
}

// The variable or global that `pointer` surely points into, or null.
static const Value *named_object(const Value *pointer) {
    while (pointer->kind == VALUE_RESULT && moves_pointer(pointer->op))
        pointer = op_operand(pointer->op, 0);
    return pointer->kind == VALUE_GLOBAL || ir_defined_by(pointer, OP_VARIABLE) ? pointer : NULL;
}

static void add_write(Graph *graph, const Op *op, Relation relation) {
    const Value *destination = op_operand(op, 0), *source = op_operand(op, 1);
    const Value *object = named_object(destination);
    mark_as(graph, FATE_WRITTEN, destination, TARGET);
    if (object && (op->code == OP_STORE || source->type == destination->type))
        relate(graph, source, relation, object);
    else
        mark(graph, source, seen_from_source(EVERY_DEPTH, relation));
}

static void add_move(Graph *graph, const Op *op) {
    const Value *pointer = op_operand(op, 0);
    relate(graph, pointer, BECOMES, op_result(op));
    if (op->code == OP_CONVERT && op_result(op)->type->kind != TYPE_BOOL)
        view_as(graph, pointer, op_result(op)->type);
    if (op->code == OP_FIELD && op->field->record->is_union)
        mark(graph, pointer, BEYOND_TARGET);
}

static void add_initializer(Graph *graph, const Value *owner, const Type *type,
                            const Initializer *initializer) {
    if (!initializer)
        return;
    if (initializer->value && is_pointer(initializer->value->type)) {
        relate(graph, initializer->value, IS_STORED_IN, owner);
        view_as(graph, initializer->value, type);
    }
    for (int i = 0; i < initializer->parts.count; i++) {
        const Type *part =
            is_sequence(type) ? type->element : type->record->fields.items[i]->declared->plain;
        add_initializer(graph, owner, part, initializer->parts.items[i]);
    }
}

// ---- Calls ----

// As strtod does through its second argument, and bsearch by calling back.
static bool may_hand_pointers_on(const Op *call) {
    for (int i = 1; i < call->operands.count; i++) {
        const Type *type = op_operand(call, i)->type;
        if (is_pointer(type) && (!is_data_pointer(type) || is_pointer(type->element)))
            return true;
    }
    return (call_traits(call) & CALL_KEEPS_POINTERS) != 0;
}

static void add_opaque_call(Graph *graph, const Op *call) {
    bool hands_on = may_hand_pointers_on(call);
    bool is_library = op_callee(call) && !op_callee(call)->body && !op_callee(call)->refusal;
    for (int i = 1; i < call->operands.count; i++) {
        const Value *argument = op_operand(call, i);
        mark(graph, argument, hands_on ? EVERY_DEPTH : BEYOND_TARGET);
        if (call_may_write(call, i))
            mark_as(graph, FATE_WRITTEN, argument, EVERY_DEPTH);
        if (is_library && call_may_keep(call, i))
            mark_as(graph, FATE_LENT, argument, EVERY_DEPTH);
        if (call->results.count)
            relate(graph, argument, BECOMES, op_result(call));
    }
}

static void add_call(Graph *graph, const Op *call) {
    const Function *callee = op_callee(call);
    if (!call_runs_body(call)) {
        mark_as(graph, FATE_WRITTEN, op_operand(call, 0), EVERY_DEPTH);
        mark(graph, op_operand(call, 0), BEYOND_TARGET); // Its result is not followed.
        add_opaque_call(graph, call);
        return;
    }
    for (int i = 1; i < call->operands.count; i++) {
        relate(graph, op_operand(call, i), BECOMES, callee->body->arguments.items[i - 1]);
        if (callee->linkage != LINKAGE_INTERNAL)
            mark_as(graph, FATE_PASSED_OUT, op_operand(call, i), EVERY_DEPTH);
    }
    for (int i = 0; i < call->results.count; i++)
        relate(graph, op_operand(callee->body->last, i), BECOMES, call->results.items[i]);
}

// ---- Functions and globals ----

static void add_flow(FlowVisitor *visitor, Value *from, Value *to) {
    relate((Graph *)visitor, from, BECOMES, to);
}

static void expose_operands(Graph *graph, const Op *op) {
    for (int i = 0; i < op->operands.count; i++)
        mark(graph, op_operand(op, i), EVERY_DEPTH);
}

static bool only_passes_or_compares(const Op *op) {
    return op->region_count || op_class(op) == CLASS_OPERATOR || op->code == OP_SELECT ||
           op->code == OP_GRAFT || op->code == OP_YIELD || op->code == OP_DIFFERENCE ||
           op->code == OP_FORGET || op->code == OP_LOAD_BITS;
}

static void add_op(Graph *graph, const Op *op) {
    if (op->flags & OP_VOLATILE)
        expose_operands(graph, op);
    for (int i = 0; (op->code == OP_EQ || op->code == OP_NE) && i < op->operands.count; i++)
        if (!ir_is_constant(ir_before_casts(op_operand(op, !i))))
            mark_as(graph, FATE_COMPARED, op_operand(op, i), TARGET);
    if (op->code == OP_LOAD)
        relate(graph, op_operand(op, 0), IS_LOADED_TO_GIVE, op_result(op));
    else if (op->code == OP_STORE || op->code == OP_COPY)
        add_write(graph, op, op->code == OP_STORE ? IS_STORED_IN : IS_COPIED_TO);
    else if (op->code == OP_FILL || op->code == OP_STORE_BITS)
        mark_as(graph, FATE_WRITTEN, op_operand(op, 0), TARGET);
    else if (op->code == OP_CALL)
        add_call(graph, op);
    else if (moves_pointer(op))
        add_move(graph, op);
    else if (only_passes_or_compares(op))
        visit_flows(op, &graph->visitor);
    else
        expose_operands(graph, op);
}

static void expose_mentions(Graph *graph, const Refusal *refusal) {
    for (int i = 0; refusal && i < refusal->mentions.count; i++)
        mark(graph, refusal->mentions.items[i], EVERY_DEPTH);
}

// A function's address counts as a place that holds its result.
static void add_function(Graph *graph, Module *module, Function *function) {
    expose_mentions(graph, function->refusal);
    if (!function->body)
        return;
    const Value *address = ir_function_address(module, function);
    if (function->linkage != LINKAGE_INTERNAL)
        mark(graph, address, EVERY_DEPTH);
    FOR_EACH (Use *const, result, function->body->last->operands)
        relate(graph, (*result)->value, IS_STORED_IN, address);
    FOR_EACH_NESTED_OP (op, function->body)
        add_op(graph, op);
}

static bool is_volatile(const Type *type) {
    return (type->qualifiers & QUALIFIER_VOLATILE) ||
           (is_sequence(type) && is_volatile(type->element));
}

static void add_global(Graph *graph, Module *module, Global *global) {
    const Value *address = ir_global_address(module, global);
    if (global->linkage != LINKAGE_INTERNAL || is_volatile(global->declared))
        mark(graph, address, EVERY_DEPTH);
    expose_mentions(graph, global->refusal);
    add_initializer(graph, address, global->declared->plain, global->initializer);
}

static Graph graph_of(Module *module, unsigned fates) {
    Graph graph = {.visitor = {add_flow}, .context = scratch_open(module->context), .fates = fates};
    FOR_EACH (Function *const, function, module->functions)
        add_function(&graph, module, *function);
    FOR_EACH (Global *const, global, module->globals)
        add_global(&graph, module, *global);
    return graph;
}

GlobalList find_unwritten_globals(Module *module, GlobalList exposed) {
    Graph graph = graph_of(module, FATE_WRITTEN);
    FOR_EACH (Global *const, global, exposed)
        mark(&graph, ir_global_address(module, *global), EVERY_DEPTH);
    solve(&graph);

    GlobalList unwritten = {0};
    FOR_EACH (Global *const, global, module->globals)
        if (!(node_of(&graph, ir_global_address(module, *global))->depths & TARGET))
            PUSH(module->context, unwritten, *global);
    scratch_close(graph.context);
    return unwritten;
}

Fated find_fated(Module *module, unsigned fates) {
    Graph graph = graph_of(module, fates);
    solve(&graph);
    Fated fated = {0};
    for (const AddressNode *node = graph.nodes; node; node = node->hh.next) {
        if (!ir_is_constant(node->pointer))
            continue;
        if (node->depths & TARGET)
            pointer_set_add(module->context, &fated.addresses, node->pointer);
        if (node->depths & BEYOND_TARGET)
            pointer_set_add(module->context, &fated.holders, node->pointer);
    }
    scratch_close(graph.context);
    return fated;
}
