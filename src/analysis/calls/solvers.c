// solvers.c: the side tables of implicit rules, and what their solvers store.
#include "analysis/calls/solvers.h"

#include "analysis/slice.h"

ImplicitSolver *implicit_solver(const Module *module, Function *runner) {
    static const MemoTable solvers = {sizeof(ImplicitSolver)};
    return side_record(module, &solvers, original_of(runner));
}

Function **implicit_stand_in(const Module *module, const Function *solver) {
    static const MemoTable stand_ins = {sizeof(Function *)};
    return (Function **)side_record(module, &stand_ins, solver);
}

static bool stores_cells(const Views *views, const Op *op, CellKind kind, const BitSet *objects) {
    const Value *pointer = op_written_pointer(op);
    if (!pointer || !may_point_into(views->points_to, pointer, objects))
        return false;
    if (op_is_scalar_access(op))
        return cell_kind(pointer->type->element) == kind;
    FOR_EACH_BIT (object, pointees(views->points_to, pointer))
        if (views->objects[object].cells & kind)
            return true;
    return false;
}

static bool stores_within(const Program *program, const Views *views, Function *function,
                          CellKind kind, const BitSet *objects, PointerSet **seen) {
    if (!pointer_set_add(program->context, seen, function))
        return false;
    FOR_EACH_NESTED_OP (op, function->body)
        if (defined_callee(op)
                ? stores_within(program, views, defined_callee(op), kind, objects, seen)
                : stores_cells(views, op, kind, objects))
            return true;
    return false;
}

bool may_store_cells(const Program *program, const Views *views, Function *function, CellKind kind,
                     const BitSet *objects) {
    PointerSet *seen = NULL;
    return stores_within(program, views, function, kind, objects, &seen);
}

typedef struct {
    const Program *program;
    const PointsTo *points_to;
    Memo *first_actions; // A MemoryAction for each member of each object.
    PointerSet *seen;
    bool has_update;
} AccessOrder;

const Value *before_subscripts(const Value *pointer) {
    while (pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op) &&
           pointer->op->code != OP_FIELD)
        pointer = op_operand(pointer->op, 0);
    return pointer;
}

const Field *member_around(const Value *pointer) {
    pointer = before_subscripts(pointer);
    return ir_defined_by(pointer, OP_FIELD) ? pointer->op->field : NULL;
}

static void note_access(AccessOrder *order, const OpAccess *access) {
    static const MemoTable actions = {sizeof(MemoryAction)};
    if (access->is_scalar && !is_float(access->pointer->type->element))
        return;
    FOR_EACH_BIT (object, pointees(order->points_to, access->pointer)) {
        ObjectKind kind = object_at(order->points_to, object)->kind;
        if (kind == OBJECT_STACK || kind == OBJECT_HEAP)
            continue;
        MemoKey key = MEMO_KEY((uint64_t)object, (uintptr_t)member_around(access->pointer));
        MemoryAction *first = memo_record(order->first_actions, &actions, key);
        *first = *first ? *first : access->action;
        order->has_update |= (*first & MEMORY_READ) && (access->action & MEMORY_WRITE);
    }
}

static void note_accesses(AccessOrder *order, const Function *function) {
    if (!pointer_set_add(order->program->context, &order->seen, function))
        return;
    FOR_EACH_NESTED_OP (op, function->body) {
        OpAccesses accesses = op_accesses(op);
        for (int i = accesses.count - 1; i >= 0; i--)
            note_access(order, &accesses.items[i]);
        if (defined_callee(op))
            note_accesses(order, defined_callee(op));
    }
}

bool updates_outside_floats(Module *module, Function *function) {
    const Program *program = program_of(module, function);
    AccessOrder order = {program, analyze_points_to(program, false),
                         .first_actions = memo_new(module->context)};
    note_accesses(&order, function);
    return order.has_update;
}

const Op *updated_load(Context *context, const Op *store) {
    if (store->code != OP_STORE)
        return NULL;
    Value *stored = op_operand(store, 1);
    ValueList slice =
        slice_of(context, stored, is_float(stored->type) ? SLICE_FLOATS : SLICE_CONTROL);
    FOR_EACH (Value *const, value, slice)
        if (*value != stored && ir_defined_by(*value, OP_LOAD) &&
            ir_is_spelled_alike(op_operand((*value)->op, 0), op_operand(store, 0)))
            return (*value)->op;
    return NULL;
}

Value *passed_for(const CallPath *path, const Value *value) {
    if (!path || value->op || ir_region_of(value) != op_callee(path->call)->body)
        return NULL;
    return op_operand(path->call, 1 + value->position);
}

bool is_being_called(const CallPath *path, const Function *callee) {
    return path && (op_callee(path->call) == callee || is_being_called(path->outer, callee));
}
