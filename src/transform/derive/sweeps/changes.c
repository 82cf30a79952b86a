// changes.c: finds the last write to each object in a scope, and which writes can be undone.
//
// A store can be undone if it has an adjoint to stand beside, and nothing reads its memory after
// the scope. A write changes what a load read if it comes later or shares a loop with it.
// Other threads run the same ops, so a barrier adds no write to those. But a thread undoes only its
// own stores, and can count on the others' only back in the phase of the load.
#include "transform/derive/sweeps/changes.h"

#include "transform/derive/sweeps/buffers.h"

#include <limits.h>

typedef struct {
    int leader;         // Of its group, eventually.
    int last_write;     // As an op index.
    int last_permanent; // The same for writes that cannot be undone. For a leader, of its group.
    OpList stores;      // For a leader.
} History;

struct Changes {
    const Sweep *sweep;
    Context *context;
    History *objects;
    OpList barriers;
    Buffers buffers;
};

static int group_of(const Changes *changes, int object) {
    History *objects = changes->objects;
    while (objects[object].leader != object)
        object = objects[object].leader = objects[objects[object].leader].leader;
    return object;
}

static int group_of_access(const Changes *changes, const Op *access) {
    int object = bitset_next(objects_of(changes->sweep, op_operand(access, 0)), 0);
    return object < 0 ? FOREIGN_OBJECT : group_of(changes, object);
}

bool can_be_undone(const Sweep *sweep, const Op *op) {
    if (sweep->is_forward_mode || sweep->key.is_replayed || op->code != OP_STORE || op->flags ||
        !is_float(op_operand(op, 1)->type) || !step_of(sweep, op)->anchor ||
        step_of(sweep, op->parent->last)->swept->scope != sweep->scope)
        return false;
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(op, 0)))
        if (!(bitset_has(&sweep->scope->dead_after, object) ||
              bitset_has(&sweep->scope->restored, object)) ||
            bitset_has(&sweep->scope->released, object) ||
            sweep->activity->views->objects[object].is_reinterpreted)
            return false;
    return true;
}

static void join_groups(const Changes *changes, const Op *access) {
    int group = group_of_access(changes, access);
    FOR_EACH_BIT (object, objects_of(changes->sweep, op_operand(access, 0)))
        changes->objects[group_of(changes, object)].leader = group;
}

static void record_write(const Changes *changes, Op *op) {
    bool is_undoable = can_be_undone(changes->sweep, op);
    if (is_undoable)
        PUSH(changes->context, changes->objects[group_of_access(changes, op)].stores, op);
    FOR_EACH_BIT (object, &effects_in(changes->sweep, op)->clobbers) {
        changes->objects[object].last_write = op->index;
        // An argument that only may be the same memory is in a group that lacks this store.
        if (!is_undoable || group_of(changes, object) != group_of_access(changes, op))
            changes->objects[group_of(changes, object)].last_permanent = op->index;
    }
}

const Changes *find_changes(Context *context, const Sweep *sweep) {
    int count = object_count(sweep->activity->points_to);
    Changes *changes = NEW(context, Changes);
    *changes = (Changes){sweep, context, .objects = NEW_ARRAY(context, History, count)};
    changes->buffers = find_swapped_buffers(sweep, sweep->scope->source);
    for (int i = 0; i < count; i++)
        changes->objects[i] = (History){.leader = i, .last_write = -1, .last_permanent = -1};
    PointerSet *joined = NULL;
    FOR_EACH_NESTED_OP (op, sweep->scope->source)
        if ((op->code == OP_LOAD || op->code == OP_STORE) &&
            pointer_set_add(context, &joined, objects_of(sweep, op_operand(op, 0))))
            join_groups(changes, op);
    FOR_EACH_NESTED_OP (op, sweep->scope->source)
        if (!op->region_count && op->code != OP_YIELD && op->code != OP_BARRIER)
            record_write(changes, op);
    FOR_EACH_NESTED_OP (op, sweep->scope->source)
        if (op->code == OP_BARRIER)
            PUSH(context, changes->barriers, op);
    FOR_EACH_BIT (object, &sweep->scope->overwritten) {
        changes->objects[object].last_write = INT_MAX;
        changes->objects[group_of(changes, object)].last_permanent = INT_MAX;
    }
    return changes;
}

const OpList *stores_to_group(const Changes *changes, int group) {
    return &changes->objects[group].stores;
}

// The index from which writes may follow the op.
static int start_of_exposure(const Scope *scope, const Op *op) {
    int start = op->index;
    for (; op->parent != scope->source; op = op_enclosing(op))
        if (op_is_loop(op_enclosing(op)))
            start = op_enclosing(op)->index;
    return start;
}

// The reverse sweep adds to the pointers of mixed blocks, and clears others before it is replayed.
static bool loses_shadow_pointers(const Sweep *sweep, const Value *address) {
    return bitset_intersects(objects_of(sweep, address), &sweep->activity->mixed) ||
           ((sweep->key.is_replayed || sweep->is_forward_mode) && changes_type(sweep, address));
}

static bool any_between(OpList ops, const Op *first, int last_position) {
    FOR_EACH (Op *const, op, ops)
        if ((*op)->index > first->index && (*op)->index <= last_position)
            return true;
    return false;
}

Reload find_reload(const Changes *changes, const Op *load, int last_position) {
    Reload reload = {RELOAD_FREELY, group_of_access(changes, load),
                     start_of_exposure(changes->sweep->scope, load)};
    const BitSet *objects = objects_of(changes->sweep, op_operand(load, 0));
    if (is_pointer(op_result(load)->type) &&
        loses_shadow_pointers(changes->sweep, op_operand(load, 0)))
        return (Reload){.way = RELOAD_NEVER};
    if (!changes->barriers.count &&
        is_out_of_reach(&changes->buffers, load, &changes->buffers.written))
        return reload;
    FOR_EACH_BIT (object, objects)
        if (changes->objects[object].last_write >= reload.since)
            reload.way = RELOAD_AFTER_UNDOING;
    if (reload.way == RELOAD_FREELY)
        return reload;
    const History *group = &changes->objects[reload.group];
    if (load->code != OP_LOAD || group->last_permanent >= reload.since)
        reload.way = RELOAD_NEVER;
    if (any_between(group->stores, load, last_position) ||
        any_between(changes->barriers, load, last_position))
        reload.way = RELOAD_NEVER;
    return reload;
}
