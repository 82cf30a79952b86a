// groups.c: sorts a program's accesses into groups, and finds the writes that each read may see.
//
// Objects alone are too coarse here: a workspace holds sizes beside floats and counters, and a
// store to one must not make the others fluid.
#include "transform/sparse/structure.h"

#include "analysis/calls/model.h"
#include "opt/passes.h"

typedef struct {
    const Activity *activity;
    Context *context;
    Memo *memo;
    AccessGroups result;
} AccessSorter;

// Output cannot carry a copy of a function that has data of its own.
Function *entered_callee(const Activity *activity, const Op *op) {
    Function *callee = defined_callee(op);
    bool is_sealed = callee && !is_differentiated_call(activity, op) &&
                     uses_private_data(activity->program->module, original_of(callee));
    return is_sealed ? NULL : callee;
}

static void join_group(AccessSorter *sorter, const Op *op, AccessGroup group) {
    static const MemoTable numbers = {sizeof(int)};
    int *number = memo_record(sorter->memo, &numbers,
                              MEMO_KEY((uintptr_t)group.objects, (uintptr_t)group.clobbers,
                                       (uintptr_t)group.member, group.is_write, group.is_of_floats,
                                       group.is_subscripted));
    if (!*number) {
        PUSH(sorter->context, sorter->result.groups, group);
        *number = sorter->result.groups.count;
    }
    PUSH(sorter->context, sorter->result.by_op[op->index], *number - 1);
    if (group.is_write)
        bitset_add(sorter->context, &sorter->result.written[op->index], *number - 1);
}

static void join_parts(AccessSorter *sorter, const Op *op, AccessGroup group, unsigned cells) {
    if (bitset_is_empty(group.objects))
        return;
    if (cells & ~(unsigned)CELL_FLOAT)
        join_group(sorter, op, group);
    group.is_of_floats = true;
    if (cells & CELL_FLOAT)
        join_group(sorter, op, group);
}

static void locate_scalar(const Activity *activity, const Value *address, AccessGroup *group) {
    while (address->op && (address->op->code == OP_INDEX || op_is_decay(address->op))) {
        group->is_subscripted = true;
        address = op_operand(address->op, 0);
    }
    const Op *selection = ir_defined_by(address, OP_FIELD);
    group->member = selection ? selection->field : NULL;
    FOR_EACH_BIT (object, group->objects)
        if (activity->views->objects[object].is_reinterpreted)
            group->member = NULL;
}

static void group_op(AccessSorter *sorter, const Op *op) {
    const Activity *activity = sorter->activity;
    if (op->code == OP_CALL ? entered_callee(activity, op) || (call_traits(op) & CALL_PRINTS)
                            : op_class(op) != CLASS_MEMORY)
        return;
    const Effects *effects = effects_of(activity->effects, op);
    AccessGroup read = {&effects->reads, .clobbers = &effects->reads};
    AccessGroup write = {&effects->writes,
                         op->code == OP_CALL ? &effects->writes : &effects->clobbers,
                         .is_write = true};
    unsigned cells = CELL_ANY;
    if (op_is_scalar_access(op)) {
        const Value *address = op_operand(op, 0);
        CellKind kind = cell_kind(address->type->element);
        cells =
            may_pun(activity->views, address, kind == CELL_FLOAT ? ~kind & CELL_ANY : CELL_FLOAT)
                ? CELL_ANY
                : kind;
        locate_scalar(activity, address, &read);
        locate_scalar(activity, address, &write);
    } else if (op_is_copy_or_fill(op)) {
        Layout layout = layout_of(activity->views, op);
        if (layout.kind == LAYOUT_TYPED && is_float(innermost_type(layout.element)))
            cells = CELL_FLOAT;
    }
    join_parts(sorter, op, read, cells);
    join_parts(sorter, op, write, cells);
}

// Two objects from outside are taken for one only where both are reached in the same way.
static bool may_see(const AccessGroup *read, const AccessGroup *write) {
    if (read->is_of_floats != write->is_of_floats)
        return false;
    if (bitset_intersects(read->objects, write->objects))
        return !read->member || !write->member || read->member == write->member;
    return read->member == write->member && read->is_subscripted == write->is_subscripted &&
           bitset_intersects(read->objects, write->clobbers);
}

static void find_writers(Context *context, AccessGroups *accesses) {
    FOR_EACH (AccessGroup, read, accesses->groups)
        for (int i = 0; !read->is_write && i < accesses->groups.count; i++)
            if (accesses->groups.items[i].is_write && may_see(read, &accesses->groups.items[i]))
                PUSH(context, read->writers, i);
}

static void sum_up_writes(AccessSorter *sorter) {
    const Program *program = sorter->activity->program;
    BitSet *written = sorter->result.written;
    for (bool grew = true; grew;) {
        grew = false;
        for (int i = program->ops.count - 1; i >= 0; i--) {
            const Op *op = program->ops.items[i], *holder = op_enclosing(op);
            const Function *callee = entered_callee(sorter->activity, op);
            if (callee)
                bitset_unite(sorter->context, &written[i], &written[function_index(callee)]);
            int whole = holder ? holder->index : function_index(program->owners[i]);
            if (whole != i)
                grew |= bitset_unite(sorter->context, &written[whole], &written[i]);
        }
    }
}

static bool escapes(const Activity *activity, const Op *op, const AccessGroup *group) {
    FOR_EACH_COMMON_BIT (object, group->objects, &effects_of(activity->effects, op)->writes) {
        const Op *allocation = object_at(activity->points_to, object)->allocation;
        if (!allocation || allocation->index < op->index || allocation->index > op->last_index)
            return true;
    }
    return false;
}

static void find_escaping(AccessSorter *sorter, const Op *op) {
    const AccessGroups *accesses = &sorter->result;
    const BitSet *written = &accesses->written[op->index];
    FOR_EACH_BIT (number, written)
        if (accesses->groups.items &&
            escapes(sorter->activity, op, &accesses->groups.items[number]))
            bitset_add(sorter->context, &accesses->escaping[op->index], number);
}

AccessGroups group_accesses(const Activity *activity) {
    Context *context = context_of(activity);
    const OpList *ops = &activity->program->ops;
    AccessSorter sorter = {activity,
                           context,
                           memo_new(context),
                           {.by_op = NEW_ARRAY(context, IntList, ops->count),
                            .written = NEW_ARRAY(context, BitSet, ops->count),
                            .escaping = NEW_ARRAY(context, BitSet, ops->count)}};
    FOR_EACH (Op *const, op, *ops)
        group_op(&sorter, *op);
    find_writers(context, &sorter.result);
    sum_up_writes(&sorter);
    FOR_EACH (Op *const, op, *ops)
        if ((*op)->region_count)
            find_escaping(&sorter, *op);
    return sorter.result;
}
