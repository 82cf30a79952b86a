// solvers.c: the side tables of implicit rules, and what their solvers store.
#include "analysis/calls/solvers.h"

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

static const Field *member_around(const Value *pointer) {
    while (pointer->kind == VALUE_RESULT && op_moves_pointer(pointer->op) &&
           pointer->op->code != OP_FIELD)
        pointer = op_operand(pointer->op, 0);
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
