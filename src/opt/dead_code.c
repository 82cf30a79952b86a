// dead_code.c: removes the ops, results and carried values on which no effect depends.
//
// Marks from the effects and then sweeps, so a cycle through a loop keeps nothing alive. A loop
// without effects is assumed to end, as C allows. A write to memory that nothing reads is no
// effect.
#include "opt/passes.h"

typedef struct {
    Module *module;
    Context *scratch;
    bool *live_ops, *live_values;
    int first_passed;  // The backward walk has passed the definitions of the values from this on.
    ValueList pending; // Those of them that have been marked since.
    OpList owners, objects; // The ops that own regions, and those that make objects, last first.
    int dead_count;         // Of the ops that are not marked, yields aside.
    bool is_unfinished;
    bool changed;
} Liveness;

// ---- Memory that is only written ----

static bool is_blind_write(const Use *use) {
    const Op *op = use->user;
    bool ends_tape = op->code == OP_TAPE_CLEAR || op->code == OP_TAPE_DESTROY;
    bool changes = use_action(use) & ~MEMORY_READ;
    return !(op->flags & OP_VOLATILE) && !op->results.count && (changes || ends_tape);
}

static bool is_only_written(const Value *pointer) {
    FOR_EACH_USE (use, pointer)
        if (op_moves_pointer(use->user) ? !is_only_written(op_result(use->user))
                                        : !is_blind_write(use))
            return false;
    return true;
}

static void erase_users(const Value *pointer) {
    while (pointer->uses) {
        Op *user = pointer->uses->user;
        if (op_moves_pointer(user))
            erase_users(op_result(user));
        op_erase(user);
    }
}

static bool makes_object(const Op *op) {
    return op->code == OP_TAPE_CREATE || (op_is_allocation(op) && op->code != OP_REALLOC);
}

// While a transform is at work, a tape that looks unused may yet get its users.
static bool remove_unread_objects(const Liveness *liveness) {
    bool changed = false;
    for (int i = 0; i < liveness->objects.count; i++) {
        Op *op = liveness->objects.items[i];
        if (!liveness->live_ops[op->index] ||
            (liveness->is_unfinished && op_class(op) == CLASS_TAPE) ||
            !is_only_written(op_result(op)))
            continue;
        erase_users(op_result(op));
        op_erase(op);
        changed = true;
    }
    return changed;
}

// ---- Marking ----

static bool has_effect(const Op *op) {
    if (op->flags & OP_VOLATILE)
        return true;
    return !op_is_pure(op) && !op_is_load(op) && op->region_count == 0 && op->code != OP_YIELD;
}

static void mark_value(Liveness *liveness, Value *value) {
    if (ir_is_constant(value) || liveness->live_values[value->index])
        return;
    liveness->live_values[value->index] = true;
    if (value->index >= liveness->first_passed)
        PUSH(liveness->scratch, liveness->pending, value);
}

// What a loop carries or a branch yields is marked one value at a time, not here.
static void mark_op(Liveness *liveness, const Op *op) {
    for (; op && !liveness->live_ops[op->index]; op = op_enclosing(op)) {
        liveness->live_ops[op->index] = true;
        liveness->dead_count -= op->code != OP_YIELD;
        int count = op_is_loop(op) ? loop_first_initial(op) : op->operands.count;
        for (int i = 0; i < count; i++)
            mark_value(liveness, op_operand(op, i));
        if (op->code == OP_LOOP)
            mark_value(liveness, loop_condition(op));
    }
}

static void mark_carried(Liveness *liveness, const Op *loop, int position, bool needs_initial) {
    Carried carried = loop_carried(loop, position);
    mark_value(liveness, carried.next);
    if (needs_initial)
        mark_value(liveness, carried.initial);
}

static void mark_definition(Liveness *liveness, const Value *value) {
    const Op *op = ir_defining_op(value);
    if (!op)
        return;
    mark_op(liveness, op);
    if (value->kind == VALUE_ARGUMENT) {
        if (value->position >= loop_first_argument(op))
            mark_carried(liveness, op, value->position - loop_first_argument(op), true);
    } else if (op_is_loop(op)) {
        mark_carried(liveness, op, value->position, op->code == OP_FOR);
    } else {
        for (int i = 0; i < op->region_count; i++)
            mark_value(liveness, op_yielded(op, i, value->position));
    }
}

static void survey(Liveness *liveness, Op *op) {
    liveness->dead_count += op->code != OP_YIELD;
    liveness->is_unfinished |= op->code == OP_ANCHOR;
    if (op->region_count > 0)
        PUSH(liveness->scratch, liveness->owners, op);
    if (makes_object(op))
        PUSH(liveness->scratch, liveness->objects, op);
}

static void pass_values(Liveness *liveness, ValueList values) {
    for (int i = values.count; i-- > 0;)
        if (liveness->live_values[--liveness->first_passed])
            mark_definition(liveness, values.items[i]);
    while (liveness->pending.count > 0)
        mark_definition(liveness, POP(liveness->pending));
}

// The walk is that of `ir_number` backward. So it meets a value after its uses, unless a loop
// carries it, and reads memory in order.
static void mark(Liveness *liveness, const Region *region) {
    FOR_EACH_OP_BACKWARD (op, region) {
        pass_values(liveness, op->results);
        for (int i = op->region_count; i-- > 0;)
            mark(liveness, op->regions[i]);
        survey(liveness, op);
        if (has_effect(op) || (op == region->last && !region->owner))
            mark_op(liveness, op);
    }
    pass_values(liveness, region->arguments);
}

// ---- Sweeping ----

static bool is_live(const Liveness *liveness, const Value *value) {
    return ir_is_constant(value) || liveness->live_values[value->index];
}

static bool is_result_kept(const Liveness *liveness, const Op *op, int position) {
    return is_live(liveness, op->results.items[position]) ||
           (op_is_loop(op) && is_live(liveness, loop_carried(op, position).argument));
}

static void drop_operand(Liveness *liveness, Op *op, int position) {
    Value *undefined = ir_undefined(liveness->module, op_operand(op, position)->type);
    liveness->changed |= op_operand(op, position) != undefined;
    op_set_operand(op, position, undefined);
}

// Leaves the dead results of a live op with no uses and using nothing.
static void detach_results(Liveness *liveness, Op *op) {
    for (int i = 0; i < op->results.count; i++) {
        bool is_kept = is_result_kept(liveness, op, i);
        for (int arm = 0; arm < op->region_count && !is_kept; arm++)
            drop_operand(liveness, op->regions[arm]->last, i);
        if (op->code == OP_FOR
                ? !is_kept
                : op->code == OP_LOOP && !is_live(liveness, loop_carried(op, i).argument))
            drop_operand(liveness, op, loop_first_initial(op) + i);
    }
}

static void sweep_ops(Liveness *liveness, Region *region) {
    FOR_EACH_OP_BACKWARD (op, region) {
        if (op->code != OP_YIELD && !liveness->live_ops[op->index]) {
            op_erase(op);
            liveness->changed = true;
            continue;
        }
        for (int i = op->region_count; i-- > 0;)
            sweep_ops(liveness, op->regions[i]);
    }
}

static void sweep_results(Liveness *liveness, Op *op) {
    for (int i = op->results.count; i-- > 0;) {
        if (is_result_kept(liveness, op, i))
            continue;
        liveness->changed = true;
        if (op_is_loop(op)) {
            loop_remove_carried(op, i);
            continue;
        }
        op_remove_operand(op->regions[0]->last, i);
        op_remove_operand(op->regions[1]->last, i);
        op_remove_result(op, i);
    }
}

static Liveness mark_and_sweep(Module *module, Context *scratch, Region *body) {
    Numbering numbering = ir_number(body);
    Liveness liveness = {.module = module,
                         .scratch = scratch,
                         .first_passed = numbering.value_count,
                         .live_ops = NEW_ARRAY(scratch, bool, numbering.op_count),
                         .live_values = NEW_ARRAY(scratch, bool, numbering.value_count)};
    mark(&liveness, body);
    if (liveness.dead_count > 0)
        sweep_ops(&liveness, body);
    FOR_EACH (Op *const, op, liveness.owners)
        if (liveness.live_ops[(*op)->index])
            detach_results(&liveness, *op);
    FOR_EACH (Op *const, op, liveness.owners)
        if (liveness.live_ops[(*op)->index])
            sweep_results(&liveness, *op);
    return liveness;
}

bool remove_dead_code(Module *module, Function *function) {
    for (bool changed = false;; changed = true) {
        Context *scratch = scratch_open(module->context);
        Liveness liveness = mark_and_sweep(module, scratch, function->body);
        bool has_more = remove_unread_objects(&liveness);
        scratch_close(scratch);
        if (!has_more)
            return changed || liveness.changed;
    }
}
