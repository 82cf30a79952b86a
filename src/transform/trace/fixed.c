// fixed.c: follows the influence of latent values through data, memory and control.
//
// It looks at the flat variant that also records, where each choice is a call to the store. Unlike
// a derivative, influence passes through comparisons, conversions and addresses. A random number
// that is no choice counts as influenced, as it too differs from run to run.
#include "transform/trace/variant.h"

#include "analysis/calls/model.h"

#include <string.h>

typedef struct {
    FlowVisitor visitor; // First, so that a visit can find the rest.
    Context *context;
    const Program *program;
    const Views *views;
    BitSet values; // By index.
    // Objects. Their floats are kept apart from their integers and pointers.
    BitSet floats, others;
    // By function_index: a branch or loop that is influenced, and that decides whether it is
    // called.
    const Op **deciders;
    bool changed;
} Influence;

static bool is_influenced(const Influence *influence, const Value *value) {
    return value_set_has(&influence->values, value);
}

static void mark(Influence *influence, const Value *value) {
    influence->changed |= bitset_add(influence->context, &influence->values, value->index);
}

static void flow(FlowVisitor *visitor, Value *from, Value *to) {
    if (is_influenced((Influence *)visitor, from))
        mark((Influence *)visitor, to);
}

// ---- Memory ----

static unsigned cells_at(const Influence *influence, const Value *address) {
    CellKind kind = cell_kind(address->type->element);
    return may_pun(influence->views, address, CELL_ANY & ~kind) ? CELL_ANY : kind;
}

// The set of CellKind that are influenced in any of the objects.
static unsigned influenced_cells(const Influence *influence, const BitSet *objects) {
    return (bitset_intersects(objects, &influence->floats) ? CELL_FLOAT : 0) |
           (bitset_intersects(objects, &influence->others) ? CELL_INTEGER | CELL_POINTER : 0);
}

static void mark_cells(Influence *influence, const BitSet *objects, unsigned cells) {
    if (cells & CELL_FLOAT)
        influence->changed |= bitset_unite(influence->context, &influence->floats, objects);
    if (cells & ~CELL_FLOAT)
        influence->changed |= bitset_unite(influence->context, &influence->others, objects);
}

static const BitSet *objects_at(const Influence *influence, const Value *pointer) {
    return pointees(influence->views->points_to, pointer);
}

// ---- Control ----

// Whether influenced values decide if, or how often, the op's regions run.
static bool is_decider(const Influence *influence, const Op *op) {
    if (op->code == OP_LOOP)
        return is_influenced(influence, loop_condition(op));
    if (op->code == OP_FOR && is_influenced(influence, op_operand(op, 1)))
        return true;
    return op->region_count && is_influenced(influence, op_operand(op, 0));
}

static const Op *decider_of(const Influence *influence, const Op *op) {
    for (const Op *outer = op_enclosing(op); outer; outer = op_enclosing(outer))
        if (is_decider(influence, outer))
            return outer;
    return influence->deciders[function_index(influence->program->owners[op->index])];
}

// ---- Ops ----

// The objects that an opaque call may read, or else those that it may write.
static BitSet objects_of_call(const Influence *influence, const Op *call, MemoryAction action) {
    const PointsTo *points_to = influence->views->points_to;
    BitSet objects = ambient_objects(points_to, call);
    for (int i = 1; i < call->operands.count; i++) {
        BitSet reached = reachable_objects(points_to, op_operand(call, i));
        if (action == MEMORY_READ || call_may_write(call, i))
            bitset_unite(influence->context, &objects, &reached);
    }
    return objects;
}

// The store never hands back what it is given, and an address is influenced if its pointer is.
static bool spread_opaque_call(Influence *influence, const Op *call) {
    bool is_fed = has_operand_in(&influence->values, call);
    if (call_traits(call) & CALL_IS_SEALED)
        return is_fed;
    BitSet read = objects_of_call(influence, call, MEMORY_READ);
    is_fed |= influenced_cells(influence, &read) || (call_traits(call) & CALL_IS_ERRATIC);
    if (is_fed || decider_of(influence, call)) {
        BitSet written = objects_of_call(influence, call, MEMORY_WRITE);
        mark_cells(influence, &written, CELL_ANY);
    }
    return is_fed;
}

static void spread_call(Influence *influence, const Op *call) {
    const Op **decider = &influence->deciders[function_index(defined_callee(call))];
    if (*decider)
        return;
    *decider = decider_of(influence, call);
    influence->changed |= *decider != NULL;
}

// Returns whether the op's results are influenced.
static bool spread_memory(Influence *influence, const Op *op) {
    bool is_fed = has_operand_in(&influence->values, op);
    if (!op->operands.count || !is_pointer(op_operand(op, 0)->type) || op->code == OP_FREE ||
        op->code == OP_FORGET)
        return is_fed;
    const Value *address = op_operand(op, 0);
    const BitSet *objects = objects_at(influence, address);
    bool is_scalar = op->code == OP_LOAD || op->code == OP_STORE;
    unsigned cells = is_scalar ? cells_at(influence, address) : CELL_ANY;
    if (op_is_load(op))
        return is_fed || (influenced_cells(influence, objects) & cells);
    if (op->code == OP_COPY)
        mark_cells(influence, objects,
                   influenced_cells(influence, objects_at(influence, op_operand(op, 1))));
    if (op->code == OP_REALLOC)
        mark_cells(influence, objects_at(influence, op_result(op)),
                   influenced_cells(influence, objects));
    if (is_fed || decider_of(influence, op))
        mark_cells(influence, objects, cells);
    return is_fed;
}

static bool reaches_generator(const Op *op) {
    const char *type = op->code == OP_FIELD ? op->field->record->typedef_name : NULL;
    return type && strcmp(type, "AdcRandom") == 0;
}

static bool spread_op(Influence *influence, const Op *op) {
    if (is_opaque_call(op))
        return spread_opaque_call(influence, op);
    if (op_class(op) == CLASS_MEMORY)
        return spread_memory(influence, op);
    if (op_class(op) != CLASS_CONTROL)
        return has_operand_in(&influence->values, op) || reaches_generator(op);
    visit_flows(op, &influence->visitor);
    if (op->code == OP_CALL)
        spread_call(influence, op);
    if (op->code == OP_FOR && is_decider(influence, op))
        mark(influence, loop_counter(op));
    return is_decider(influence, op);
}

static void spread(Influence *influence) {
    do {
        influence->changed = false;
        FOR_EACH (Op *const, op, influence->program->ops)
            if (spread_op(influence, *op))
                FOR_EACH (Value *const, result, (*op)->results)
                    mark(influence, *result);
    } while (influence->changed);
}

// ---- The verdict ----

static void check_choice(const Influence *influence, const TraceStore *store, const Op *call) {
    Context *context = influence->context;
    const Op *decider = decider_of(influence, call);
    const Value *trace = op_operand(call, 1 + (store->context_type != NULL));
    const Value *address = op_operand(call, 2 + (store->context_type != NULL));
    bool moves = is_influenced(influence, trace) || is_influenced(influence, address) ||
                 (influenced_cells(influence, objects_at(influence, address)) & CELL_INTEGER);
    if (!decider && !moves)
        return;
    report(context, SEVERITY_ERROR, call->location,
           "--flat needs a fixed set of choices, but %s may depend on the value of a choice, "
           "or on chance",
           decider ? "whether this one is made" : "the address of this one");
    if (decider)
        report(context, SEVERITY_NOTE, decider->location, "it depends on this %s",
               op_is_loop(decider) ? "loop" : "branch");
    report(context, SEVERITY_NOTE, (Location){0},
           "make the choice whatever the others are, or use --grad in place of --flat, as that "
           "takes any model");
    context_unwind(context);
}

void require_fixed_choices(Logic *logic, Function *model, const TraceStore *store) {
    Context *context = logic->module->context;
    TraceKey key = {.function = model, .mode = TRACE_FLAT, .store = store};
    Function *variant = logic_prepared(logic, logic_trace(logic, key));
    const Program *program = program_of(logic->module, variant);
    Influence influence = {.visitor = {flow},
                           .context = context,
                           .program = program,
                           .views = analyze_views(program, analyze_points_to(program, false)),
                           .deciders = NEW_ARRAY(context, const Op *, program->ops.count)};
    const ValueList *arguments = &variant->body->arguments;
    const Value *latents = arguments->items[arguments->count - (EXTRA_COUNT - EXTRA_LATENTS)];
    mark_cells(&influence, objects_at(&influence, latents), CELL_FLOAT);
    spread(&influence);
    FOR_EACH (Op *const, op, program->ops)
        if ((*op)->code == OP_CALL && op_callee(*op) == store->functions[STORE_ADD_CHOICE])
            check_choice(&influence, store, *op);
}
