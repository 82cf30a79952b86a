// changes.c: finds the writes in a scope that may change what a load read, and which can be undone.
//
// The first answer goes by objects: a write counts if it comes later or shares a loop with the
// load. For a load in a loop the footprint then says, write by write, whether it reaches the very
// cells:
//
//     for i: for k < i: b[i] -= a[i][k] * b[k]        b[k] is final, as later writes are to b[i]
//
// Other threads run the same ops, so a barrier adds no write to those. But a thread undoes only its
// own stores, and can count on the others' only back in the phase of the load.
#include "transform/derive/sweeps/changes.h"

#include "analysis/loops/facts.h"
#include "analysis/loops/footprint.h"
#include "transform/derive/sweeps/buffers.h"
#include "transform/derive/sweeps/final_stores.h"
#include "transform/derive/sweeps/segments/segments.h"
#include "transform/derive/sweeps/staging.h"

// The budget of one scope. A question for the footprint costs as much as looking at many writes.
enum { BUDGET = 400000, QUESTION_COST = 250, MOST_STORES = 32 };

typedef struct {
    int last_write;     // As an op index.
    int last_permanent; // The same for writes that cannot be undone.
    OpList stores;      // Those that can.
    int last_release;   // The last op after which the object may be gone.
} History;

// What a load reads, or a write writes.
typedef struct {
    Touch touch;
    const Value *base;
    Range bytes;
} TouchedBytes;

struct Changes {
    const Sweep *sweep;
    Context *context;
    BitSet changed;      // The objects that the scope writes or takes away.
    PointerMap *objects; // To the History of each of those.
    OpList writes, barriers;
    Buffers buffers;
    Aliases aliases;
    PointerMap *touched; // From an op to its TouchedBytes.
    int budget;
};

// ---- Writes ----

Undo way_to_undo(const Sweep *sweep, const Op *op) {
    if (sweep->is_forward_mode || sweep->key.is_replayed || op->code != OP_STORE || op->flags ||
        !is_float(op_operand(op, 1)->type) || !step_of(sweep, op)->anchor ||
        step_of(sweep, op->parent->last)->swept->scope != sweep->scope)
        return UNDO_NEVER;
    Undo way = UNDO_FOR_GOOD;
    FOR_EACH_BIT (object, objects_of(sweep, op_operand(op, 0))) {
        if (sweep->activity->views->objects[object].is_reinterpreted ||
            bitset_has(&sweep->scope->released, object))
            return UNDO_NEVER;
        if (!bitset_has(&sweep->scope->dead_after, object) &&
            !bitset_has(&sweep->scope->restored, object) && !is_put_back(sweep, op))
            way = UNDO_FOR_A_TIME;
    }
    bool has_threads = shared_iteration_of(op) || sweep->module->target.dialect != DIALECT_C;
    return way == UNDO_FOR_A_TIME && has_threads ? UNDO_NEVER : way;
}

static History *history_of(const Changes *changes, int object) {
    return pointer_map_find(changes->objects,
                            object_at(changes->sweep->activity->points_to, object));
}

static History *open_history(Changes *changes, int object) {
    if (!bitset_add(changes->context, &changes->changed, object))
        return history_of(changes, object);
    History *history = NEW(changes->context, History);
    *history = (History){.last_write = -1, .last_permanent = -1, .last_release = -1};
    pointer_map_set(changes->context, &changes->objects,
                    object_at(changes->sweep->activity->points_to, object), history);
    return history;
}

static void record_releases(Changes *changes) {
    const Scope *scope = changes->sweep->scope;
    FOR_EACH_NESTED_OP (op, scope->source)
        if (!op->region_count && op->code != OP_YIELD)
            FOR_EACH_BIT (object, &effects_in(changes->sweep, op)->takes_away)
                open_history(changes, object)->last_release = op->index;
}

// The outermost loop of the scope that holds both, or null.
static const Op *shared_loop(const Scope *scope, const Op *load, const Op *write) {
    const Op *loop = NULL;
    for (const Op *op = load; op->parent != scope->source; op = op_enclosing(op))
        if (op_is_loop(op_enclosing(op)) && op_contains(op_enclosing(op), write))
            loop = op_enclosing(op);
    return loop;
}

// The index from which writes may follow the op.
static int start_of_exposure(const Scope *scope, const Op *op) {
    const Op *loop = shared_loop(scope, op, op);
    return (loop ? loop : op)->index;
}

// A store is undone for the sake of one object, but all that it may reach must still be there. In a
// split function, the caller may take away whatever it may overwrite.
static bool can_undo(const Changes *changes, const Op *op) {
    if (way_to_undo(changes->sweep, op) == UNDO_NEVER)
        return false;
    const BitSet *objects = objects_of(changes->sweep, op_operand(op, 0));
    if (bitset_intersects(objects, &changes->sweep->scope->overwritten))
        return false;
    int since = start_of_exposure(changes->sweep->scope, op);
    FOR_EACH_COMMON_BIT (object, objects, &changes->changed)
        if (history_of(changes, object)->last_release >= since)
            return false;
    return true;
}

static void record_write(Changes *changes, Op *op) {
    const BitSet *clobbers = &effects_in(changes->sweep, op)->clobbers;
    if (bitset_is_empty(clobbers))
        return;
    PUSH(changes->context, changes->writes, op);
    bool is_undoable = can_undo(changes, op);
    FOR_EACH_BIT (object, clobbers) {
        History *history = open_history(changes, object);
        history->last_write = op->index;
        if (is_undoable)
            PUSH(changes->context, history->stores, op);
        else
            history->last_permanent = op->index;
    }
}

Changes *find_changes(const Sweep *sweep, Context *scratch) {
    Changes *changes = NEW(scratch, Changes);
    *changes =
        (Changes){sweep, scratch, .buffers = find_swapped_buffers(sweep, sweep->scope->source),
                  .aliases = {.context = scratch}, .budget = BUDGET};
    record_releases(changes);
    FOR_EACH_NESTED_OP (op, sweep->scope->source)
        if (op_is_barrier(op))
            PUSH(scratch, changes->barriers, op);
        else if (!op->region_count && op->code != OP_YIELD)
            record_write(changes, op);
    return changes;
}

OpList stores_to_undo(const Changes *changes, int object) {
    const History *history = history_of(changes, object);
    return history ? history->stores : (OpList){0};
}

// The position of the first op whose index is at least the given one.
static int first_from(OpList ops, int index) {
    int low = 0;
    for (int high = ops.count; low < high;) {
        int middle = (low + high) / 2;
        if (ops.items[middle]->index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// ---- One load and one write ----

static const TouchedBytes *touched_by(Changes *changes, const Op *op) {
    TouchedBytes *touched = pointer_map_find(changes->touched, op);
    if (touched)
        return touched;
    TouchList touches = {0};
    add_touches(changes->context, &touches, (Op *)op);
    Extent extent = extent_of(touches.items);
    touched = NEW(changes->context, TouchedBytes);
    *touched = (TouchedBytes){touches.items[0], extent.base, bytes_within_reach(extent)};
    pointer_map_set(changes->context, &changes->touched, op, touched);
    return touched;
}

// `subject/versions.c` tests two bases over all that one run of the branch touches through them. So
// the branch must hold the write, and the loop, if there is one, that runs the two.
static bool are_tested_apart(Context *context, const TouchedBytes *read, const TouchedBytes *write,
                             const Op *loop) {
    const Value *x = read->base, *y = write->base;
    for (const Op *op = loop ? loop : read->touch.op; x != y && op_enclosing(op);
         op = op_enclosing(op)) {
        const Op *branch = op_enclosing(op);
        if (!is_versioned(branch) || op->parent != branch->regions[0] ||
            !op_ancestor_in(write->touch.op, op->parent))
            continue;
        FactList facts = {0};
        add_fact(context, &facts, op_operand(branch, 0), true);
        FOR_EACH (const Fact, fact, facts) {
            const Op *test = fact->truth ? ir_defined_by(fact->condition, OP_APART) : NULL;
            if (test && op_operand(test, 0) == x && op_operand(test, 3) == y)
                return true;
        }
    }
    return false;
}

// With a loop, whether it may write the load's cells at any time in that. Otherwise, whether it may
// do so after the load.
static bool may_overwrite(Changes *changes, const Op *load, Op *write, const Op *loop) {
    const Sweep *sweep = changes->sweep;
    changes->budget--;
    if (!bitset_intersects(&effects_in(sweep, write)->clobbers,
                           objects_of(sweep, op_operand(load, 0))))
        return false;
    const Op *repeater = loop ? loop : shared_loop(sweep->scope, load, write);
    // The other arm of a branch does not follow the load.
    if (!repeater && write->index <= op_ancestor_beside(load, write)->last_index)
        return false;
    if (changes->budget < 0 ||
        (write->code != OP_STORE && write->code != OP_ACCUMULATE && !op_is_copy_or_fill(write)))
        return true;
    const TouchedBytes *read = touched_by(changes, load), *written = touched_by(changes, write);
    if (!may_share_object(&changes->aliases, &written->touch, &read->touch) ||
        are_tested_apart(changes->context, read, written, repeater))
        return false;
    if (read->base != written->base || (repeater && ir_is_defined_within(read->base, repeater)))
        return true;
    if (read->bytes.high < written->bytes.low || written->bytes.high < read->bytes.low)
        return false;
    if (read->bytes.high - read->bytes.low < type_size(op_result(load)->type))
        return true; // For a fixed cell the footprint would seldom know more.
    changes->budget -= QUESTION_COST;
    return loop ? may_meet_in(changes->context, loop, &read->touch, &written->touch)
                : may_meet_later(changes->context, sweep->scope->source, &read->touch,
                                 &written->touch);
}

static bool can_tell_cells_apart(const Changes *changes, const Op *load) {
    return load->code == OP_LOAD && !changes->barriers.count && changes->budget > 0;
}

bool is_steady_in(Changes *changes, const Op *load, const Op *loop) {
    if (!can_tell_cells_apart(changes, load))
        return false;
    for (int i = first_from(changes->writes, loop->index);
         i < changes->writes.count && changes->writes.items[i]->index <= loop->last_index; i++)
        if (changes->budget < 0 || may_overwrite(changes, load, changes->writes.items[i], loop))
            return false;
    return true;
}

// ---- One load ----

// The reverse sweep adds to the pointers of mixed blocks, and clears others before it is replayed.
static bool loses_shadow_pointers(const Sweep *sweep, const Value *address) {
    return bitset_intersects(objects_of(sweep, address), &sweep->activity->mixed) ||
           ((sweep->key.is_replayed || sweep->is_forward_mode) && changes_type(sweep, address));
}

// Such a store is not yet undone where the load's value is first wanted.
static bool any_between(OpList ops, const Op *load, int last_position) {
    int next = ops.count ? first_from(ops, load->index + 1) : 0;
    return next < ops.count && ops.items[next]->index <= last_position;
}

static Reload reload_by_objects(const Changes *changes, const Op *load, int last_position) {
    Reload reload = {RELOAD_FREELY, .since = start_of_exposure(changes->sweep->scope, load)};
    const BitSet *objects = objects_of(changes->sweep, op_operand(load, 0));
    if (bitset_intersects(objects, &changes->sweep->scope->overwritten))
        return (Reload){RELOAD_NEVER, .since = reload.since};
    FOR_EACH_COMMON_BIT (object, objects, &changes->changed) {
        const History *history = history_of(changes, object);
        if (history->last_write < reload.since)
            continue;
        reload.way = RELOAD_AFTER_UNDOING;
        if (load->code != OP_LOAD || history->last_permanent >= reload.since ||
            any_between(history->stores, load, last_position) ||
            any_between(changes->barriers, load, last_position))
            return (Reload){RELOAD_NEVER, .since = reload.since};
    }
    return reload;
}

// Gives `rough`, the answer by objects, if the budget runs out or there are many stores.
static Reload reload_by_cells(Changes *changes, const Op *load, int last_position, Reload rough) {
    Reload reload = {RELOAD_FREELY, .since = rough.since};
    for (int i = first_from(changes->writes, rough.since); i < changes->writes.count; i++) {
        Op *write = changes->writes.items[i];
        if (changes->budget < 0 || reload.stores.count > MOST_STORES)
            return rough;
        if (!may_overwrite(changes, load, write, NULL))
            continue;
        if (!can_undo(changes, write))
            return rough;
        reload.way = RELOAD_AFTER_UNDOING;
        PUSH(changes->context, reload.stores, write);
    }
    return any_between(reload.stores, load, last_position) ? rough : reload;
}

// Such an object changes through no store that the footprint can see.
static bool changes_unseen(const Scope *scope, const BitSet *objects) {
    return bitset_intersects(objects, &scope->overwritten) ||
           bitset_intersects(objects, &scope->reused) ||
           bitset_intersects(objects, &scope->released);
}

Reload find_reload(Changes *changes, const Op *load, int last_position) {
    const Sweep *sweep = changes->sweep;
    if (is_pointer(op_result(load)->type) && loses_shadow_pointers(sweep, op_operand(load, 0)))
        return (Reload){.way = RELOAD_NEVER};
    if (!changes->barriers.count &&
        is_out_of_reach(&changes->buffers, load, &changes->buffers.written))
        return (Reload){.way = RELOAD_FREELY};
    Staging *staging = staging_behind(sweep, load);
    if (staging)
        return (Reload){.way = RELOAD_FREELY, .staging = staging};
    Reload reload = reload_by_objects(changes, load, last_position);
    if (reload.way != RELOAD_FREELY && op_innermost_loop(load) &&
        only_final_stores_reach(sweep, load))
        return (Reload){.way = RELOAD_FREELY, .delays_outputs = true};
    if (reload.way == RELOAD_FREELY || reload.since == load->index ||
        !can_tell_cells_apart(changes, load) ||
        changes_unseen(sweep->scope, objects_of(sweep, op_operand(load, 0))))
        return reload;
    return reload_by_cells(changes, load, last_position, reload);
}
