// stack.c: chooses between patches and whole objects, and fills and reads the records.
#include "transform/derive/sweeps/segments/stack.h"

#include "opt/fold.h"
#include "transform/derive/sweeps/extents.h"

// ---- What a snapshot holds ----

// The reverse sweep may load again what scratch memory held before the loop, by undoing its stores.
static void hold_earlier_contents(LoopState *state) {
    const Sweep *sweep = state->sweep;
    BitSet read = {0};
    for (const Op *op = state->loop; op != sweep->scope->source->owner; op = op_enclosing(op))
        for (const Op *earlier = op->previous; earlier; earlier = earlier->previous)
            bitset_unite(sweep->context, &read, &effects_in(sweep, earlier)->reads);
    FOR_EACH_BIT (object, &state->effects.writes)
        if (bitset_has(&read, object) && !bitset_has(&state->confined, object) &&
            object != FOREIGN_OBJECT)
            bitset_add(sweep->context, &state->held, object);
}

static bool all_move(PatchList patches) {
    FOR_EACH (const Patch, patch, patches)
        if (!patch->moves)
            return false;
    return patches.count > 0;
}

// One copy of a whole array is faster than its patches, unless each step has cells of its own.
static void plan_object(SnapshotStack *stack, PatchFinder *finder, Builder *b, int object) {
    const Sweep *sweep = stack->sweep;
    PatchList patches = {0};
    if (!find_patches(finder, object, &patches) ||
        (!all_move(patches) && whole_object(sweep, b, stack->state->loop, object).bytes)) {
        locate_object(stack->state, b, object);
        return;
    }
    FOR_EACH (const Patch, patch, patches)
        add_patch(sweep->context, &stack->patches, *patch);
}

SnapshotStack *plan_stack(const Sweep *sweep, Builder *b, const Op *loop) {
    SnapshotStack *stack = NEW(sweep->context, SnapshotStack);
    *stack = (SnapshotStack){sweep, .state = find_loop_state(sweep, loop)};
    if (stack->state->hindrances.count)
        return stack;
    hold_earlier_contents(stack->state);
    PatchFinder finder = new_patch_finder(stack->state, b);
    FOR_EACH_BIT (object, &stack->state->held)
        plan_object(stack, &finder, b, object);
    return stack;
}

bool is_all_moving(const SnapshotStack *stack) {
    return !stack->state->objects.count && all_move(stack->patches);
}

static bool wants_patch(const SnapshotStack *stack, const Patch *patch, StateParts parts) {
    const Sweep *sweep = stack->sweep;
    if (parts == PARTS_VISIBLE)
        return !bitset_is_subset(objects_of(sweep, patch->buffer ? patch->buffer : patch->address),
                                 &sweep->scope->dead_after);
    return parts == PARTS_ALL || patch->varies;
}

// Patches may be reached through its members.
static bool wants_object(const SnapshotStack *stack, const SavedObject *object, StateParts parts) {
    const Sweep *sweep = stack->sweep;
    FOR_EACH (const Patch, patch, stack->patches) {
        const Op *load = patch->buffer ? ir_defined_by(patch->buffer, OP_LOAD) : NULL;
        if (load && wants_patch(stack, patch, parts) &&
            bitset_has(objects_of(sweep, op_operand(load, 0)), object->object))
            return true;
    }
    return parts == PARTS_ALL ||
           (parts == PARTS_VISIBLE && !bitset_has(&sweep->scope->dead_after, object->object));
}

bool has_parts(const SnapshotStack *stack, StateParts parts) {
    FOR_EACH (const SavedObject, object, stack->state->objects)
        if (wants_object(stack, object, parts))
            return true;
    FOR_EACH (const Patch, patch, stack->patches)
        if (wants_patch(stack, patch, parts))
            return true;
    return false;
}

static Value *add_bytes(Builder *b, Value *sum, Value *count, int64_t size) {
    count = folded_convert(b, count, sum->type);
    return folded_binary(b, OP_ADD, sum,
                         folded_binary(b, OP_MUL, count, ir_constant(b, sum, size)));
}

Value *snapshot_bytes(const SnapshotStack *stack, Builder *b, StepRange steps) {
    Value *sum = ir_integer(b->module, ir_type(b, TYPE_UINT64), type_size(stack->pointer->element));
    FOR_EACH (const SavedObject, object, stack->state->objects)
        sum = add_bytes(b, sum, object->bytes, object->shadow ? 2 : 1);
    FOR_EACH (const Patch, patch, stack->patches)
        sum = add_bytes(b, sum, count_patch(stack->sweep, b, patch, steps),
                        type_size(patch->element));
    return sum;
}

// ---- Records ----

static void add_member(const SnapshotStack *stack, const char *name, const Type *type) {
    Record *record = stack->pointer->element->record;
    name = unused_field_name(stack->sweep->context, record, name ? name : "value");
    record_append(stack->sweep->module->types, record, name, type);
}

void lay_out_records(SnapshotStack *stack, Builder *b) {
    TypeTable *types = b->module->types;
    const Op *loop = stack->state->loop;
    const char *tag = format(stack->sweep->context, "line_%d_snapshot", loop->location.line);
    stack->pointer = type_pointer(types, type_new_record(types, tag, false));
    add_member(stack, "below", stack->pointer);
    add_member(stack, "above", stack->pointer);
    add_member(stack, "segment", ir_type(b, TYPE_INT64));
    for (int i = 0; loop->code == OP_FOR && stack->patches.count && i < 2; i++)
        add_member(stack, i ? "upper" : "lower", loop_counter(loop)->type);
    stack->first_variable = stack->pointer->element->record->fields.count;
    FOR_EACH (Value *const, variable, stack->variables)
        add_member(stack, (*variable)->name, (*variable)->type->element);
    FOR_EACH (const SavedObject, object, stack->state->objects) {
        add_member(stack, object->name, object->memory->type);
        if (object->shadow)
            add_member(stack, "shadow", object->memory->type);
    }
    FOR_EACH (const Patch, patch, stack->patches) {
        add_member(stack, "cells", type_pointer(types, patch->element));
        add_member(stack, "room", ir_type(b, TYPE_SIZE));
    }
}

Value *new_snapshot(const SnapshotStack *stack, Builder *b) {
    Value *record =
        ir_take(b, stack->sweep->scope->tape, stack->pointer->element, ir_size(b->module, 1));
    record->op->flags = OP_ZEROED | OP_SEGMENTING;
    return ir_named(record, "snapshot");
}

Value *snapshot_above(const SnapshotStack *stack, Builder *b, Value *top) {
    Value *null = ir_zero(b->module, stack->pointer);
    Value *above = ir_variable_with(b, stack->pointer, null, "snapshot");
    Value *has_top = ir_binary(b, OP_NE, top, null);
    Builder then = builder_if(b, has_top);
    ir_store(&then, above, ir_load(&then, ir_field_at(&then, top, RECORD_ABOVE)));

    then = builder_if(b, ir_binary(b, OP_EQ, ir_load(b, above), null));
    Value *fresh = new_snapshot(stack, &then);
    ir_store(&then, above, fresh);
    ir_store(&then, ir_field_at(&then, fresh, RECORD_BELOW), top);
    then = builder_if(&then, has_top);
    ir_store(&then, ir_field_at(&then, top, RECORD_ABOVE), fresh);
    return ir_load(b, above);
}

// ---- Copying ----

// One record, as the state is copied to it or from it.
typedef struct {
    const SnapshotStack *stack;
    Value *record;
    StepRange steps;
    bool is_saving;
} Transfer;

static void take_copy(const Transfer *transfer, Builder *b, Value *member, Value *count) {
    Value *tape = transfer->stack->sweep->scope->tape;
    Value *copy = ir_named(ir_take(b, tape, member->type->element->element, count), "copy");
    copy->op->flags = OP_SEGMENTING;
    ir_store(b, member, copy);
}

static Value *object_copy(const Transfer *transfer, Builder *b, int position, Value *count) {
    Value *member = ir_field_at(b, transfer->record, position);
    if (transfer->is_saving) {
        Builder then = builder_if(b, ir_compare_with_zero(b, OP_EQ, ir_load(b, member)));
        take_copy(transfer, &then, member, count);
    }
    return ir_load(b, member);
}

static void transfer_object(const Transfer *transfer, Builder *b, const SavedObject *object,
                            int position) {
    Builder then = unless_empty(b, object);
    ObjectCopy copy = {.memory = object_copy(transfer, &then, position, object->count)};
    if (object->shadow)
        copy.shadow = object_copy(transfer, &then, position + 1, object->count);
    move_object(transfer->stack->sweep, &then, object, copy, transfer->is_saving);
}

// A record that is used again may need more room. That then doubles, so that little is left unused.
static void transfer_patch(const Transfer *transfer, Builder *b, const Patch *patch, int position) {
    const Sweep *sweep = transfer->stack->sweep;
    Value *member = ir_field_at(b, transfer->record, position);
    if (transfer->is_saving) {
        Value *count = count_patch(sweep, b, patch, transfer->steps);
        Value *room = ir_field_at(b, transfer->record, position + 1), *old = ir_load(b, room);
        Builder then = builder_if(b, ir_binary(b, OP_GT, count, old));
        count = folded_maximum(&then, count, ir_add(&then, old, old));
        ir_store(&then, room, count);
        take_copy(transfer, &then, member, count);
    }
    move_patch(sweep, b, patch, transfer->steps, ir_load(b, member), transfer->is_saving);
}

static void transfer_state(const Transfer *transfer, Builder *b, StateParts parts) {
    const SnapshotStack *stack = transfer->stack;
    for (int i = 0; parts == PARTS_ALL && i < stack->variables.count; i++) {
        Value *ends[] = {stack->variables.items[i],
                         ir_field_at(b, transfer->record, stack->first_variable + i)};
        ir_store(b, ends[transfer->is_saving], ir_load(b, ends[!transfer->is_saving]));
    }
    int position = stack->first_variable + stack->variables.count;
    FOR_EACH (const SavedObject, object, stack->state->objects) {
        if (wants_object(stack, object, parts))
            transfer_object(transfer, b, object, position);
        position += object->shadow ? 2 : 1;
    }
    FOR_EACH (const Patch, patch, stack->patches) {
        if (wants_patch(stack, patch, parts))
            transfer_patch(transfer, b, patch, position);
        position += 2;
    }
}

static bool records_range(const SnapshotStack *stack) {
    return stack->first_variable > RECORD_UPPER;
}

void save_state(const SnapshotStack *stack, Builder *b, Value *record, StepRange steps,
                StateParts parts) {
    if (records_range(stack)) {
        ir_store(b, ir_field_at(b, record, RECORD_LOWER), steps.lower);
        ir_store(b, ir_field_at(b, record, RECORD_UPPER), steps.upper);
    }
    transfer_state(&(Transfer){stack, record, steps, true}, b, parts);
}

void restore_state(const SnapshotStack *stack, Builder *b, Value *record, StateParts parts) {
    StepRange steps = {0};
    if (records_range(stack)) {
        steps.lower = ir_load(b, ir_field_at(b, record, RECORD_LOWER));
        steps.upper = ir_load(b, ir_field_at(b, record, RECORD_UPPER));
    }
    transfer_state(&(Transfer){stack, record, steps, false}, b, parts);
}
